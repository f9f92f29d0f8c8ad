// Waiters requeued to a PI futex stay blocked while it is held, and each returns as its owner.
#include "calls.h"
#include <limits.h>

enum { WAITER_COUNT = 5 };
static atomic_uint condition, lock;

static long wait_on_futex(void *target, const struct timespec *deadline) {
    return syscall(SYS_futex, &condition, FUTEX_WAIT_REQUEUE_PI_PRIVATE, 0, deadline, target, 0);
}

static long requeue_waiters(int wakes, int expected) {
    return syscall(SYS_futex, &condition, FUTEX_CMP_REQUEUE_PI_PRIVATE, wakes, (long)INT_MAX, &lock,
                   expected);
}

static long run_waiter(long id) {
    REQUIRE(wait_on_futex(&lock, NULL) == 0);
    CHECK((int)(lock & FUTEX_TID_MASK) == gettid(), "a waiter returned without the lock");
    sleep_ms(1);
    return call_futex(&lock, FUTEX_UNLOCK_PI_PRIVATE, 0);
}

static void check_requeue(int holds_lock) {
    struct call *calls[WAITER_COUNT];
    for (int i = 0; i < WAITER_COUNT; i++)
        calls[i] = START_BLOCKED_CALL(run_waiter, i);
    EXPECT_ERRNO(requeue_waiters(2, 0), EINVAL);
    EXPECT_ERRNO(requeue_waiters(1, 1), EAGAIN);
    if (holds_lock)
        REQUIRE(call_futex(&lock, FUTEX_LOCK_PI_PRIVATE, 0) == 0);
    long requeued_count = 0;
    WAIT_UNTIL((requeued_count += requeue_waiters(1, 0)) == WAITER_COUNT, "%ld waiters were requeued",
               requeued_count);
    if (holds_lock) {
        for (int i = 0; i < WAITER_COUNT; i++)
            EXPECT_BLOCKED(calls[i]);
        REQUIRE(call_futex(&lock, FUTEX_UNLOCK_PI_PRIVATE, 0) == 0);
    }
    for (int i = 0; i < WAITER_COUNT; i++)
        REQUIRE(FINISH_CALL(calls[i]) == 0);
    REQUIRE(lock == 0);
}

int main(void) {
    check_requeue(1);
    check_requeue(0);
    struct timespec deadline = make_deadline(CLOCK_MONOTONIC, 5);
    EXPECT_ERRNO(wait_on_futex(&lock, &deadline), ETIMEDOUT);
    EXPECT_ERRNO(wait_on_futex(&condition, NULL), EINVAL);
}
