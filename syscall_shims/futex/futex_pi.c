#include "syscall_shims/futex/futex_pi.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/futex/priority_boost.h"
#include "syscall_shims/signals/pending.h"

enum { EMPTY_BITSET = 0, MAX_CHAIN_LENGTH = 1024 }; // FUTEX_WAKE skips a waiter whose bitset is empty

// A waiter polls for the exit of an owner that has no robust list, so that thread exit need not look for
// waiters.
#define OWNER_CHECK_INTERVAL (100 * MILLISECOND)
#define BOOST_RETRY_INTERVAL (10 * MILLISECOND)

static uint32_t get_waiter_tid(const struct waiter *waiter) {
    return (uint32_t)thread_from_g(waiter->g)->tid;
}

// Acquires the lock for `tid` if it is free, and otherwise sets FUTEX_WAITERS. Returns 0 if it was acquired,
// the owner's tid if not, or a negative errno. The caller holds the lock of `bucket`.
static long acquire_or_set_waiters(struct bucket *bucket, struct futex futex, uint32_t tid,
                                   bool has_other_waiters) {
    has_other_waiters |= waitq_get_first(bucket, futex_get_key(futex)) != NULL;
    for (uint32_t observed = 0;;) {
        uint32_t old = observed;
        uint32_t owner = old & FUTEX_TID_MASK;
        if (owner == tid)
            return -EDEADLK;
        uint32_t acquired_value = tid | (old & FUTEX_OWNER_DIED) | (has_other_waiters ? FUTEX_WAITERS : 0);
        if (!user_compare_swap32(futex.word, &observed, owner ? old | FUTEX_WAITERS : acquired_value))
            return -EFAULT;
        if (observed == old)
            return owner && !thread_exists((int)owner) ? -ESRCH : (long)owner;
    }
}

static long resume_wait(struct thread *t);

// Whether the wait-for graph has a path from `owner` to `t`. The graph may change during the traversal.
static bool has_wait_path(const struct thread *t, uint32_t owner) {
    for (int length = 0; length < MAX_CHAIN_LENGTH; length++) {
        struct thread *other = thread_lock_by_tid((int)owner);
        if (!other)
            return false;
        bool is_waiting = other->resume == resume_wait && other->wait.futex.queued;
        const uint32_t *word = futex_get_waiter_word(&other->wait.futex);
        lock_release(&other->lock);
        if (!is_waiting || !user_load32(word, &owner))
            return false;
        owner &= FUTEX_TID_MASK;
        if (owner == (uint32_t)t->tid)
            return true;
        if (owner == (uint32_t)other->tid)
            return false;
    }
    return false;
}

// A deadlock persists, whereas a cycle observed while locks change owners does not, so the check is repeated.
static bool would_deadlock(const struct thread *t, const uint32_t *word) {
    enum { CHECK_COUNT = 500 };
    uint32_t owner;
    for (unsigned round_count = 0; round_count < CHECK_COUNT; backoff(&round_count))
        if (!t->wait.futex.queued || !user_load32(word, &owner) || !has_wait_path(t, owner & FUTEX_TID_MASK))
            return false;
    return true;
}

// Transfers the lock to the top waiter if its word holds the tid `owner`. Unless that is the tid of `t`, the
// owner has exited.
static long transfer_ownership(struct thread *t, struct futex futex, uint32_t owner) {
    struct m *self = thread_get_m(t);
    bool is_unlock = owner == (uint32_t)t->tid;
    struct g_list ready = {0};
    struct bucket *bucket = waitq_lock(futex_get_key(futex));
    struct waiter *next = priority_boost_get_top_waiter(bucket, futex_get_key(futex));
    struct m *successor = next ? next->g->m : NULL;
    uint32_t observed;
    long result = user_load32(futex.word, &observed) ? 1 : -EFAULT;
    // Only the M that the waiters boost can end their donations, by unlocking or by exiting.
    if (is_unlock && t->g.locked_m && !thread_is_on_locked_m(t))
        result = SHIM_RESTART;
    while (result > 0) {
        uint32_t old = observed;
        uint32_t new_value =
            (next ? get_waiter_tid(next) | FUTEX_WAITERS : 0) | (is_unlock ? 0 : FUTEX_OWNER_DIED);
        if ((old & FUTEX_TID_MASK) != owner)
            result = -EPERM;
        else if (!user_compare_swap32(futex.word, &observed, new_value))
            result = -EFAULT;
        else if (observed == old)
            result = 0;
    }
    if (!result && next)
        waitq_release(bucket, next, &ready);
    waitq_unlock(bucket);
    sched_wake_list(self, &ready);
    if (!result && next && kernel_mode.has_priorities)
        priority_boost_release(self, futex_get_key(futex), successor);
    return result;
}

// Returns whether the owner had exited and the lock has been transferred.
static bool recover_from_exited_owner(struct thread *t) {
    const struct futex futex = {futex_get_waiter_word(&t->wait.futex),
                                (int)get_syscall_args(t)[1] & FUTEX_PRIVATE_FLAG};
    uint32_t value = 0;
    user_load32(futex.word, &value);
    uint32_t owner = value & FUTEX_TID_MASK;
    return owner && !thread_exists((int)owner) && !transfer_ownership(t, futex, owner);
}

static long block_waiter(struct thread *t) {
    if (((int)get_syscall_args(t)[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_REQUEUE_PI && !futex_was_requeued(t))
        return thread_park(t, resume_wait);
    t->resume = resume_wait;
    if (recover_from_exited_owner(t))
        return SHIM_CONTINUE;
    if (likely(!kernel_mode.has_priorities) || !priority_boost_can_donate(t))
        return thread_park_until(t, resume_wait, clock_now() + OWNER_CHECK_INTERVAL);
    return priority_boost_wait(t) ? SHIM_CONTINUE
                                  : thread_park_until(t, resume_wait, clock_now() + BOOST_RETRY_INTERVAL);
}

static long resume_wait(struct thread *t) {
    struct waiter *waiter = &t->wait.futex;
    if (!load_acquire(&waiter->queued))
        return 0;
    bool timed_out = deadline_has_passed(t);
    if (!timed_out && !signal_interrupts_syscall(t))
        return block_waiter(t);
    if (!waitq_cancel(waiter))
        return 0;
    if (timed_out)
        return -ETIMEDOUT;
    return futex_was_requeued(t) ? -EAGAIN : SHIM_RESTART;
}

static long acquire_futex(struct thread *t, struct futex futex, bool may_wait) {
    struct waiter *waiter = &t->wait.futex;
    t->resume = resume_wait; // makes the wait visible to a concurrent has_wait_path
    struct bucket *bucket = waitq_lock(futex_get_key(futex));
    long owner = acquire_or_set_waiters(bucket, futex, (uint32_t)t->tid, false);
    if (owner > 0 && may_wait) {
        waiter->g = &t->g;
        waiter->bits = EMPTY_BITSET;
        waitq_add(bucket, waiter, futex_get_key(futex));
    }
    waitq_unlock(bucket);
    if (owner <= 0 || !may_wait)
        return owner <= 0 ? owner : -EAGAIN;
    if (would_deadlock(t, futex.word))
        return waitq_cancel(waiter) ? -EDEADLK : 0;
    return resume_wait(t);
}

void futex_pi_handle_owner_death(struct thread *t, struct futex futex) {
    transfer_ownership(t, futex, 0);
}

static long requeue_locked(struct bucket *const buckets[2], struct futex from, struct futex to, int max_count,
                           struct g_list *ready) {
    long count = 0;
    for (struct waiter *waiter;
         count <= max_count && (waiter = priority_boost_get_top_waiter(buckets[0], futex_get_key(from)));
         count++) {
        if (waiter->bits != EMPTY_BITSET || get_syscall_args(thread_from_g(waiter->g))[4] != (long)to.word)
            return -EINVAL;
        long owner = acquire_or_set_waiters(buckets[1], to, get_waiter_tid(waiter), max_count > 0);
        if (owner < 0)
            return owner;
        if (!owner) {
            waitq_release(buckets[0], waiter, ready);
            continue;
        }
        waitq_move(buckets[0], waiter, buckets[1], futex_get_key(to));
        g_unpark_into(waiter->g, ready); // it must now boost the owner, and check for its exit
    }
    return count;
}

static long requeue_waiters(struct thread *t, struct futex from, struct futex to) {
    const long *arg = get_syscall_args(t);
    if ((int)arg[2] != 1 || (int)arg[3] < 0)
        return -EINVAL;
    struct bucket *buckets[2];
    struct g_list ready = {0};
    uint32_t value;
    waitq_lock_two((const uintptr_t[2]){futex_get_key(from), futex_get_key(to)}, buckets);
    long result = -EFAULT;
    if (user_load32(from.word, &value))
        result = value == (uint32_t)arg[5] ? requeue_locked(buckets, from, to, (int)arg[3], &ready) : -EAGAIN;
    waitq_unlock_two(buckets);
    sched_wake_list(thread_get_m(t), &ready);
    return result;
}

// The kernel compares the word with the tid of the calling M, so the thread must be on its locked M.
static long forward_to_kernel(struct thread *t) {
    if (!g_lock_to_m(thread_get_m(t), &t->g, LOCK_SHARED_MUTEX))
        return -ENOMEM;
    return thread_is_on_locked_m(t) ? forward_may_block(t) : SHIM_RESTART;
}

long futex_pi_run_command(struct thread *t, int command, struct futex futex, struct futex second) {
    bool has_second = command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_CMP_REQUEUE_PI;
    if (command == FUTEX_FD)
        return -ENOSYS;
    if (futex_is_misaligned(futex) ||
        (has_second && (futex_is_misaligned(second) || futex.word == second.word)))
        return -EINVAL;
    if (futex_is_in_shared_memory(futex))
        return forward_to_kernel(t);
    bool may_wait = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
    if (may_wait && kernel_mode_is_active() && !kernel_mode_lock_thread(t))
        return SHIM_RESTART;
    if (may_wait && kernel_mode.has_priorities)
        priority_boost_prepare_wait(t);
    switch (command) {
    case FUTEX_UNLOCK_PI:
        return transfer_ownership(t, futex, (uint32_t)t->tid);
    case FUTEX_CMP_REQUEUE_PI:
        return requeue_waiters(t, futex, second);
    case FUTEX_WAIT_REQUEUE_PI: {
        long error = futex_enqueue(t, &t->wait.futex, futex, (uint32_t)get_syscall_args(t)[2], EMPTY_BITSET);
        return error ? error : resume_wait(t);
    }
    default:
        return acquire_futex(t, futex, may_wait);
    }
}
