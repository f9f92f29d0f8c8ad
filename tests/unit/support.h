// Helpers for the unit tests. Criterion runs each test in its own process, so static variables start at zero.
#pragma once

#include <criterion/criterion.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include "runtime/base/base.h"

// Returns a number less than `bound`. The sequence is the same in every run, so that failures reproduce.
static inline uint32_t get_random_below(uint32_t bound) {
    static _Thread_local uint64_t state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (uint32_t)((state >> 32) * bound >> 32);
}

enum { MAX_THREAD_COUNT = 8 };

// Runs `body` on `count` threads at once, each with its index as the argument.
static inline void run_threads(size_t count, void *(*body)(void *index)) {
    pthread_t threads[MAX_THREAD_COUNT];
    cr_assert_leq(count, MAX_THREAD_COUNT);
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, body, (void *)i), 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

// cr_assert reports even a success to the runner, which is too slow for a loop.
#define require(condition) ((condition) ? (void)0 : report_failure(__FILE__, __LINE__, #condition))

static inline _Noreturn void report_failure(const char *file, int line, const char *condition) {
    cr_assert_fail("%s:%d: %s", file, line, condition);
    __builtin_trap();
}

static inline long forward_to_kernel(long number, const long arg[6]) {
    return sys_call_unguarded(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

// A sys_guard that simulates memory exhaustion.
static inline long fail_mmap(long number, const long arg[6]) {
    return number == __NR_mmap ? -ENOMEM : forward_to_kernel(number, arg);
}
