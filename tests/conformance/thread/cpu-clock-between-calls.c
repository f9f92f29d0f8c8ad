// CPU time used between short blocking syscalls is counted by CLOCK_THREAD_CPUTIME_ID, while other threads
// keep every CPU busy.
#include "check.h"
#include <linux/futex.h>

enum { WORK_US = 300, ROUND_COUNT = 200 };
static atomic_int done;

static long get_clock_us(clockid_t clock) {
    struct timespec t;
    REQUIRE(clock_gettime(clock, &t) == 0);
    return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}

static void yield_until_done(long unused) {
    while (!done)
        sched_yield();
}

static void run_busy_loop(long iterations) {
    while (iterations--)
        __asm__ volatile("");
}

int main(void) {
    enum { CALIBRATION_ITERATIONS = 1000000 };
    long min_elapsed_us = 1000000;
    for (int i = 0; i < 50; i++) {
        long start_us = get_clock_us(CLOCK_MONOTONIC);
        run_busy_loop(CALIBRATION_ITERATIONS);
        long elapsed_us = get_clock_us(CLOCK_MONOTONIC) - start_us;
        min_elapsed_us = elapsed_us < min_elapsed_us ? elapsed_us : min_elapsed_us;
    }
    int *word = map_shared_memory(sizeof *word);
    pthread_t threads[MAX_THREADS];
    start_threads(threads, get_thread_count(), yield_until_done);
    int undercount_rounds = 0;
    for (int round = 0; round < ROUND_COUNT; round++) {
        EXPECT_ERRNO(syscall(SYS_futex, word, FUTEX_WAIT, 0, &(struct timespec){0, 50000}), ETIMEDOUT);
        long start_us = get_clock_us(CLOCK_THREAD_CPUTIME_ID);
        run_busy_loop((long)CALIBRATION_ITERATIONS * WORK_US / min_elapsed_us);
        usleep(1);
        undercount_rounds += get_clock_us(CLOCK_THREAD_CPUTIME_ID) - start_us < WORK_US / 4;
    }
    done = 1;
    join_threads(threads, get_thread_count());
    CHECK(!undercount_rounds, "%d of %d busy loops were not counted by the thread's CPU clock",
          undercount_rounds, ROUND_COUNT);
}
