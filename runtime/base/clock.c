#include "runtime/base/clock.h"

static clock_reader *read_clock;
static PER_PROCESS _Atomic int64_t realtime_offset;
PER_PROCESS_WRITTEN _Atomic uint32_t clock_coarse_ms;

static int read_clock_by_syscall(clockid_t clock, struct timespec *time) {
    return (int)SYS(clock_gettime, clock, time);
}

void clock_init(clock_reader *reader) {
    read_clock = reader ? reader : read_clock_by_syscall;
    clock_update_offsets();
    clock_coarse_ms = (uint32_t)(clock_now() / MILLISECOND);
}

void clock_disable_vdso(void) {
    read_clock = read_clock_by_syscall;
}

NOINLINE int64_t clock_read(clockid_t clock) {
    struct timespec time = {0};
    read_clock(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

clockid_t clock_get_thread_cpu_id(int tid) {
    enum { PER_THREAD_SCHEDULER_CLOCK = 6 };
    return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD_SCHEDULER_CLOCK);
}

int64_t clock_read_thread_cpu(int tid) {
    struct timespec time = {0};
    if (read_clock_by_syscall(clock_get_thread_cpu_id(tid), &time))
        return -1;
    return time_from_spec(time);
}

// Reading in this order can only make a converted deadline early, and waiters recheck their clock on waking.
static int64_t measure_offset(clockid_t clock) {
    int64_t monotonic = clock_now();
    return clock_read(clock) - monotonic;
}

void clock_update_offsets(void) {
    realtime_offset = measure_offset(CLOCK_REALTIME);
}

NOINLINE int64_t clock_to_monotonic(clockid_t clock, int64_t time) {
    if (clock == CLOCK_MONOTONIC)
        return time;
    return time_add(time,
                    -(clock == CLOCK_REALTIME ? load_relaxed(&realtime_offset) : measure_offset(clock)));
}

// Multiplying twice with a shift in between makes every bit depend on the clock's low bits.
int64_t clock_get_random(int64_t limit) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = (uint64_t)clock_now() * golden_ratio;
    hash = (hash ^ hash >> 32) * golden_ratio;
    return (int64_t)((hash ^ hash >> 32) % (uint64_t)limit);
}
