// The mutual exclusion lock.
#include "runtime/base/lock.h"

#include <linux/futex.h>

#include "tests/unit/support.h"

enum { THREAD_COUNT = 4, ROUND_COUNT = 10000 };

static struct lock lock;
static uint32_t counter;

Test(lock, try_acquire_fails_only_while_held) {
    cr_assert_not(lock_is_held(&lock));
    cr_assert(lock_try_acquire(&lock, RANK_POOL));
    cr_assert(lock_is_held(&lock));
    cr_assert_not(lock_try_acquire(&lock, RANK_POOL));
    lock_release(&lock);
    cr_assert(lock_try_acquire(&lock, RANK_POOL));
}

static void *increment_counter(void *index) {
    (void)index;
    for (int round = 0; round < ROUND_COUNT; round++) {
        lock_acquire(&lock, RANK_POOL);
        uint32_t value = counter;
        if (round % 500 == 0)
            sched_yield(); // causes contention on one CPU too
        counter = value + 1;
        lock_release(&lock);
    }
    return NULL;
}

Test(lock, provides_mutual_exclusion) {
    run_threads(THREAD_COUNT, increment_counter);
    cr_assert_eq(counter, THREAD_COUNT * ROUND_COUNT);
}

static _Atomic uint32_t wait_count, wake_count;

static long count_futex_calls(long number, const long arg[6]) {
    wait_count += number == __NR_futex && arg[1] == FUTEX_WAIT_PRIVATE;
    wake_count += number == __NR_futex && arg[1] == FUTEX_WAKE_PRIVATE;
    return forward_to_kernel(number, arg);
}

Test(lock, makes_futex_calls_only_under_contention) {
    sys_guard = count_futex_calls;
    increment_counter(NULL);
    cr_assert_eq(wait_count + wake_count, 0);

    pthread_t waiter;
    lock_acquire(&lock, RANK_POOL);
    cr_assert_eq(pthread_create(&waiter, NULL, increment_counter, NULL), 0);
    while (!wait_count)
        sched_yield();
    lock_release(&lock);
    pthread_join(waiter, NULL);
    cr_assert_neq(wake_count, 0);
}
