#include "bench.h"

#include <sys/resource.h>

long read_clock_ns(clockid_t clock) {
    struct timespec time;
    CHECK(clock_gettime(clock, &time) == 0);
    return time.tv_sec * SECOND + time.tv_nsec;
}

long get_time_ns(void) {
    return read_clock_ns(CLOCK_MONOTONIC);
}

long get_cpu_time_ns(void) {
    struct rusage children;
    CHECK(getrusage(RUSAGE_CHILDREN, &children) == 0);
    return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
           (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * SECOND +
           (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * US;
}

struct timespec to_timespec(long ns) {
    return (struct timespec){.tv_sec = ns / SECOND, .tv_nsec = ns % SECOND};
}

void sleep_for(long duration_ns) {
    struct timespec duration = to_timespec(duration_ns);
    CHECK(nanosleep(&duration, NULL) == 0);
}

void sleep_until(long deadline_ns) {
    struct timespec deadline = to_timespec(deadline_ns);
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == 0);
}

long measure_sleep_lateness(long duration_ns) {
    long deadline_ns = get_time_ns() + duration_ns;
    sleep_for(duration_ns);
    return get_time_ns() - deadline_ns;
}

void spin_for(long duration_ns) {
    for (long deadline_ns = get_time_ns() + duration_ns; get_time_ns() < deadline_ns;)
        continue;
}

// The result holds clock readings. The CPU clock needs syscalls, so it is read outside the timed interval.
struct measurement start_measurement(void) {
    long cpu_ns = get_cpu_time_ns();
    return (struct measurement){.elapsed_ns = get_time_ns(), .cpu_ns = cpu_ns};
}

struct measurement finish_measurement(struct measurement start, long operation_count) {
    long elapsed_ns = get_time_ns() - start.elapsed_ns;
    return (struct measurement){operation_count, elapsed_ns, get_cpu_time_ns() - start.cpu_ns};
}

struct timed_loop start_timed_loop(long duration_ms) {
    return (struct timed_loop){
        .next_check_iteration = 1, .duration_ns = duration_ms * MS, .measurement = start_measurement()};
}

bool check_loop_deadline(struct timed_loop *loop) {
    long elapsed_ns = get_time_ns() - loop->measurement.elapsed_ns;
    if (!loop->warmup_iteration_count && elapsed_ns >= loop->duration_ns / 10) {
        loop->warmup_iteration_count = loop->iteration_count;
        loop->measurement = start_measurement();
    } else if (loop->warmup_iteration_count && elapsed_ns >= loop->duration_ns) {
        loop->measurement =
            finish_measurement(loop->measurement, loop->iteration_count - loop->warmup_iteration_count);
        return false;
    }
    // The interval between clock reads grows geometrically, so their cost is negligible and the loop exceeds
    // duration_ns by at most 1/16.
    loop->next_check_iteration = loop->iteration_count + loop->iteration_count / 16 + 1;
    return true;
}

void report_timed_loop(const char *name, const struct timed_loop *loop, long operations_per_iteration) {
    struct measurement measurement = loop->measurement;
    measurement.operation_count *= operations_per_iteration;
    report_measurement(name, measurement);
}
