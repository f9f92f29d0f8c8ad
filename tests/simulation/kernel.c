#include "tests/simulation/kernel.h"

struct kernel kernel;

void kernel_init(uint32_t cpu_count) {
    kernel = (struct kernel){.cpu_count = cpu_count};
    timer_heap_init(&kernel.events);
    timer_heap_init(&kernel.completions);
}

void kernel_schedule_event(struct event *event, int64_t time) {
    if (event->timer.heap && event->timer.deadline <= time)
        return;
    timer_cancel(&event->timer);
    timer_arm(&kernel.events, &event->timer, time);
}

void kernel_start_thread(struct event *completion, int64_t cpu_ns) {
    kernel.running_count++;
    timer_arm(&kernel.completions, &completion->timer, kernel.cpu_clock_ns + cpu_ns);
}

int64_t kernel_stop_thread(struct event *completion) {
    kernel.running_count--;
    timer_cancel(&completion->timer);
    return completion->timer.deadline - kernel.cpu_clock_ns;
}

struct event *kernel_advance(int64_t end_time) {
    int64_t thread_count = MAX(kernel.running_count, kernel.cpu_count);
    int64_t time = MIN(kernel.events.earliest, end_time);
    int64_t cpu_clock_ns = kernel.cpu_clock_ns + (time - kernel.now) * kernel.cpu_count / thread_count;
    struct timer *timer;
    if (kernel.completions.earliest <= cpu_clock_ns) {
        timer = timer_pop_due(&kernel.completions, cpu_clock_ns);
        kernel.running_count--;
        cpu_clock_ns = timer->deadline;
        time = kernel.now + (cpu_clock_ns - kernel.cpu_clock_ns) * thread_count / kernel.cpu_count;
    } else {
        timer = timer_pop_due(&kernel.events, time);
    }
    kernel.now = time;
    kernel.cpu_clock_ns = cpu_clock_ns;
    return timer ? container_of(timer, struct event, timer) : NULL;
}
