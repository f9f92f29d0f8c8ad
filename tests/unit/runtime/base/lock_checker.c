// The run-time checks of the lock order and of lock ownership.
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/lock.h"
#include "tests/unit/support.h"

static struct lock locks[2];

static void set_up(void) {
    process_id = getpid();
    cr_assert_eq(setrlimit(RLIMIT_CORE, &(struct rlimit){0}), 0);
}

TestSuite(lock_checker, .init = set_up);

static void acquire_both(size_t first_index, enum lock_rank first_rank, enum lock_rank second_rank) {
    lock_acquire(&locks[first_index], first_rank);
    lock_acquire(&locks[1 - first_index], second_rank);
}

Test(lock_checker, accepts_ascending_ranks_and_counts_acquisitions) {
    acquire_both(1, RANK_G_TABLE, RANK_POOL);
    lock_release(&locks[1]);
    lock_release(&locks[0]);
    lock_acquire(&locks[1], RANK_G_TABLE);
    cr_assert_not(lock_try_acquire(&locks[1], RANK_G_TABLE));
    cr_assert_eq(goro_lock_acquisition_counts[RANK_G_TABLE], 2);
    cr_assert_eq(goro_lock_acquisition_counts[RANK_POOL], 1);
}

Test(lock_checker, rejects_descending_ranks, .signal = SIGABRT) {
    acquire_both(0, RANK_POOL, RANK_G_TABLE);
}

Test(lock_checker, rejects_equal_ranks, .signal = SIGABRT) {
    acquire_both(0, RANK_POOL, RANK_POOL);
}

Test(lock_checker, accepts_buckets_in_address_order) {
    acquire_both(0, RANK_WAITQ_BUCKET, RANK_WAITQ_BUCKET);
}

Test(lock_checker, rejects_buckets_in_reverse_address_order, .signal = SIGABRT) {
    acquire_both(1, RANK_WAITQ_BUCKET, RANK_WAITQ_BUCKET);
}

Test(lock_checker, exempts_try_acquire_from_the_order) {
    lock_acquire(&locks[0], RANK_POOL);
    cr_assert(lock_try_acquire(&locks[1], RANK_G_TABLE));
}

Test(lock_checker, orders_acquisitions_after_try_acquire, .signal = SIGABRT) {
    cr_assert(lock_try_acquire(&locks[0], RANK_POOL));
    lock_acquire(&locks[1], RANK_G_TABLE);
}

static void acquire_in_handler(int signal) {
    (void)signal;
    lock_acquire(&locks[1], RANK_G_TABLE);
}

Test(lock_checker, orders_a_signal_handler_after_the_interrupted_code, .signal = SIGABRT) {
    cr_assert_eq(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = acquire_in_handler}, NULL), 0);
    lock_acquire(&locks[0], RANK_POOL);
    cr_assert_eq(raise(SIGUSR1), 0);
}

static void *acquire_second_lock(void *index) {
    lock_acquire(&locks[1], RANK_G_TABLE);
    return index;
}

Test(lock_checker, tracks_each_thread_separately) {
    lock_acquire(&locks[0], RANK_POOL);
    run_threads(1, acquire_second_lock);
    cr_assert(lock_checker_is_held_by_caller(&locks[0]));
    cr_assert_not(lock_checker_is_held_by_caller(&locks[1]));
}

Test(lock_checker, assertion_fails_if_another_thread_is_the_holder, .signal = SIGABRT) {
    run_threads(1, acquire_second_lock);
    ASSERT_LOCK_HELD(&locks[1]);
}

Test(lock_checker, rejects_a_release_by_another_thread, .signal = SIGABRT) {
    run_threads(1, acquire_second_lock);
    lock_release(&locks[1]);
}

Test(lock_checker, lets_a_fork_child_release_an_inherited_lock) {
    lock_acquire(&locks[0], RANK_POOL);
    pid_t child = fork();
    if (!child) {
        lock_release(&locks[0]);
        _exit(lock_checker_is_held_by_caller(&locks[0]));
    }
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);
}
