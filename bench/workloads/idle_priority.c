// Reports the duration of FUTEX_WAKE in a normal thread, while SCHED_IDLE threads wake the same futex and
// CPU-bound threads preempt them. Each sample includes the nominal 1 ms sleep before it, so that a ratio of
// two very short durations is not dominated by noise.
#include "bench.h"

#include <linux/futex.h>
#include <sched.h>

static atomic_int futex_word;

static void wake_futex(void) {
    CHECK(call_futex(&futex_word, FUTEX_WAKE_PRIVATE, 1) == 0);
}

static void *wake_at_idle_priority(void *unused) {
    CHECK(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) == 0);
    for (;;)
        wake_futex();
    return unused;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long cpu_count = get_cpu_count_option(), duration_ms = get_integer_option("ms", 500, 1);
    end_options();

    start_background_threads(cpu_count, wake_at_idle_priority);
    start_compute_threads(cpu_count);
    REPEAT_FOR_MS(duration_ms) {
        sleep_for(MS);
        long start_ns = get_time_ns();
        wake_futex();
        record_sample(MS + get_time_ns() - start_ns);
    }
    report_recorded_samples("latency");
}
