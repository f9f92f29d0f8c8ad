// FUTEX_CMP_REQUEUE moves waiters without waking them and keeps their bitsets. FUTEX_WAKE_BITSET wakes only
// matching waiters, FUTEX_WAKE_OP updates the word and wakes, and FUTEX_WAIT_BITSET deadlines are absolute.
#include "check.h"
#include <limits.h>
#include <linux/futex.h>

static int source_word, target_word;
static atomic_int woken_count[2];

static long call_private_futex(int *word, int op, int value, long timeout_or_count, int *word2, int value3) {
    return syscall(SYS_futex, word, op | FUTEX_PRIVATE_FLAG, value, timeout_or_count, word2, value3);
}

static void run_waiter(long id) {
    REQUIRE(call_private_futex(&source_word, FUTEX_WAIT_BITSET, 0, 0, NULL, 1 << id % 2) == 0);
    woken_count[id % 2]++;
}

static void check_timeout(long realtime) {
    clockid_t clock = realtime ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    int op = FUTEX_WAIT_BITSET | (realtime ? FUTEX_CLOCK_REALTIME : 0);
    long start_ms = get_clock_ms(clock);
    struct timespec deadline = make_deadline(clock, 20);
    EXPECT_ERRNO(call_private_futex(&source_word, op, 0, (long)&deadline, NULL, FUTEX_BITSET_MATCH_ANY),
                 ETIMEDOUT);
    CHECK(get_clock_ms(clock) - start_ms >= 20, "the wait on clock %d ended early", clock);
    EXPECT_ERRNO(call_private_futex(&source_word, op, 0, (long)&deadline, NULL, 0), EINVAL);
}

int main(void) {
    int n = get_thread_count(), requeued_count = 0;
    pthread_t threads[MAX_THREADS];
    start_threads(threads, n, run_waiter);
    EXPECT_ERRNO(call_private_futex(&source_word, FUTEX_CMP_REQUEUE, 0, INT_MAX, &target_word, 1), EAGAIN);
    WAIT_UNTIL(
        (requeued_count += call_private_futex(&source_word, FUTEX_CMP_REQUEUE, 0, 3, &target_word, 0)) == n,
        "requeued %d of %d", requeued_count, n);
    REQUIRE(call_private_futex(&source_word, FUTEX_WAKE, INT_MAX, 0, NULL, 0) == 0);
    REQUIRE(call_private_futex(&target_word, FUTEX_WAKE_BITSET, INT_MAX, 0, NULL, 4) == 0);
    sleep_ms(20);
    CHECK(!woken_count[0] && !woken_count[1], "a requeue woke its waiters");

    REQUIRE(call_private_futex(&target_word, FUTEX_WAKE_BITSET, INT_MAX, 0, NULL, 2) == n / 2);
    WAIT_UNTIL(woken_count[1] == n / 2, "waiters with a matching bitset were not woken");
    sleep_ms(20);
    CHECK(!woken_count[0], "a waiter with another bitset woke");

    REQUIRE(call_private_futex(&source_word, FUTEX_WAKE_OP, 1, INT_MAX, &target_word,
                               FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_EQ, 0)) == n / 2);
    CHECK(target_word == 5, "FUTEX_WAKE_OP stored %d, expected 5", target_word);
    join_threads(threads, n);
    run_threads(2, check_timeout);
}
