// Time, in nanoseconds.
#pragma once

#include <time.h>

#include "runtime/base/base.h"

#define MICROSECOND 1000L
#define MILLISECOND 1000000L
#define SECOND 1000000000L
#define NO_DEADLINE INT64_MAX

typedef int clock_reader(clockid_t clock, struct timespec *time);

// `reader` is the vDSO's clock_gettime, or NULL to use the syscall.
void clock_init(clock_reader *reader);

// Switches to the syscall. Call it before any thread loses access to the counter that the vDSO reads.
void clock_disable_vdso(void);

int64_t clock_read(clockid_t clock);

static inline int64_t clock_now(void) {
    return clock_read(CLOCK_MONOTONIC);
}

// A hash of the current time, from 0 to `limit` - 1, for sampling.
int64_t clock_get_random(int64_t limit);

// The id of the CPU clock of a kernel thread of this process.
clockid_t clock_get_thread_cpu_id(int tid);

// The CPU time of a kernel thread of this process, or -1 if it has exited.
int64_t clock_read_thread_cpu(int tid);

// The monotonic time at which `clock` will reach `time`, unless it is set before then.
int64_t clock_to_monotonic(clockid_t clock, int64_t time);

// Measures the offset of CLOCK_REALTIME again.
void clock_update_offsets(void);

// The monotonic clock in milliseconds, as of sysmon's latest scan.
extern _Atomic uint32_t clock_coarse_ms;

// These two saturate at NO_DEADLINE.
static inline int64_t time_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? NO_DEADLINE : sum;
}

static inline int64_t time_from_spec(struct timespec spec) {
    return spec.tv_sec >= NO_DEADLINE / SECOND ? NO_DEADLINE : spec.tv_sec * SECOND + spec.tv_nsec;
}

static inline struct timespec time_to_spec(int64_t time) {
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}
