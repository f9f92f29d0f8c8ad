#include "syscall_shims/futex/direct_wait.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/futex/futex.h"
#include "syscall_shims/signals/pending.h"

_Atomic bool direct_waits_are_disabled;

// The wrapper has just accessed this structure and the mutex, so neither can fault.
static struct condvar_wait *get_wait(struct thread *t) {
    return (struct condvar_wait *)get_syscall_args(t)[4];
}

static long resume_wait(struct thread *t);

// Without memory, the wait ends as a spurious wake-up.
static COLD long save_waiter(struct thread *t) {
    struct waiter *saved_waiter = heap_alloc_essential(sizeof *saved_waiter);
    if (!saved_waiter) {
        waitq_cancel(&t->wait.futex);
        return 0;
    }
    if (!waitq_replace(&t->wait.futex, saved_waiter)) {
        heap_free(saved_waiter, sizeof *saved_waiter);
        return 0;
    }
    get_wait(t)->saved_waiter = saved_waiter;
    return -EINTR;
}

static NOINLINE long park_unless_interrupted(struct thread *t) {
    if (deadline_has_passed(t)) {
        if (!waitq_cancel(&t->wait.futex))
            return 0;
        sync_pending_signals(t);
        return -ETIMEDOUT;
    }
    if (kernel_mode_is_active() || direct_waits_are_disabled) {
        waitq_cancel(&t->wait.futex);
        return 0;
    }
    if (signal_interrupts_syscall(t) || (is_cancellation_in_use() && get_wait(t)->mutex))
        return save_waiter(t);
    return thread_park(t, resume_wait);
}

static long resume_wait(struct thread *t) {
    return unlikely(load_acquire(&t->wait.futex.queued)) ? park_unless_interrupted(t) : 0;
}

static COLD long restore_waiter(struct thread *t, struct condvar_wait *wait) {
    bool is_queued = waitq_replace(wait->saved_waiter, &t->wait.futex);
    heap_free(wait->saved_waiter, sizeof *wait->saved_waiter);
    wait->saved_waiter = NULL;
    return is_queued ? resume_wait(t) : 0;
}

static struct bucket *enqueue_and_hold_bucket(struct thread *t) {
    uintptr_t key = (uintptr_t)get_syscall_args(t)[0];
    struct bucket *bucket = waitq_lock(key);
    t->wait.futex.g = &t->g;
    t->wait.futex.bits = FUTEX_BITSET_MATCH_ANY;
    waitq_add(bucket, &t->wait.futex, key);
    return bucket;
}

static NOINLINE long unlock_then_park(struct thread *t, _Atomic uint32_t *lock) {
    if (atomic_exchange(lock, 0) > 1)
        futex_wake(thread_get_m(t), (struct futex){(uint32_t *)lock, true}, 1, FUTEX_BITSET_MATCH_ANY);
    return signal_may_be_pending(t) || !direct_wait_is_allowed() ? resume_wait(t)
                                                                 : thread_park(t, resume_wait);
}

NOINLINE HOT_PATH long condvar_wait_begin(struct thread *t) {
    struct condvar_wait *wait = get_wait(t);
    if (unlikely(!wait->mutex))
        return restore_waiter(t, wait);
    struct m *m = thread_get_m(t);
    _Atomic uint32_t *lock = (_Atomic uint32_t *)&wait->mutex->__data.__lock;
    uint32_t uncontended = 1;
    wait->mutex->__data.__owner = 0;
    wait->mutex->__data.__count = 0;
    t->resume = resume_wait;
    bool is_switched_out = likely(load_relaxed(lock) == uncontended) && futex_try_switch_out(t);
    struct bucket *bucket = enqueue_and_hold_bucket(t);
    if (likely(is_switched_out && direct_wait_is_allowed() && compare_swap(lock, &uncontended, 0))) {
        g_park_under_lock(&t->g, m);
        waitq_unlock(bucket);
        return SHIM_SWITCHED;
    }
    waitq_unlock(bucket);
    if (is_switched_out)
        g_switch_in(&t->g, m);
    return unlock_then_park(t, lock);
}

bool condvar_wait_abandon(struct waiter *saved_waiter) {
    bool was_queued = waitq_cancel(saved_waiter);
    heap_free(saved_waiter, sizeof *saved_waiter);
    return was_queued;
}
