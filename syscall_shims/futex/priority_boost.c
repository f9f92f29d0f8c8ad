#include "syscall_shims/futex/priority_boost.h"

#include "syscall_shims/forward/forward.h"

static int get_waiter_priority(const struct waiter *waiter) {
    const struct thread_extra *extra = thread_from_g(waiter->g)->extra;
    return extra ? extra->futex_priority : 0;
}

static struct waiter *get_next_waiter(const struct waiter *first, const struct waiter *waiter) {
    return waiter->node.next == &first->node ? NULL : container_of(waiter->node.next, struct waiter, node);
}

void priority_boost_prepare_wait(struct thread *t) {
    struct thread_extra *extra = thread_ensure_extra(t);
    if (extra)
        extra->futex_priority = (uint8_t)kernel_mode_get_priority(0);
}

struct waiter *priority_boost_get_top_waiter(struct bucket *bucket, uintptr_t key) {
    struct waiter *first = waitq_get_first(bucket, key);
    struct waiter *top = first;
    for (struct waiter *waiter = first; waiter && kernel_mode.has_priorities;
         waiter = get_next_waiter(first, waiter))
        if (get_waiter_priority(waiter) > get_waiter_priority(top))
            top = waiter;
    return top;
}

bool priority_boost_can_donate(const struct thread *t) {
    const struct thread_extra *extra = t->extra;
    return extra && (extra->futex_priority || extra->was_boosted) && thread_is_on_locked_m(t) &&
           !m_uses_syscall_proxy(thread_get_m(t));
}

// Locks the thread `tid` to an M, and returns the tid of that M, or 0.
static uint32_t lock_owner_to_m(struct m *self, uint32_t tid) {
    struct thread *owner = thread_lock_by_tid((int)tid);
    if (!owner)
        return 0;
    const struct m *m = g_lock_to_m(self, &owner->g, LOCK_KERNEL_MODE);
    uint32_t kernel_tid = m && !m_uses_syscall_proxy(m) ? (uint32_t)m_get_tid(m) : 0;
    struct thread_extra *extra = thread_ensure_extra(owner);
    // The owner may be parked on another futex, whose owner it must now boost in turn.
    if (extra && !atomic_exchange(&extra->was_boosted, true) && g_unpark(&owner->g))
        sched_wake(self, &owner->g);
    lock_release(&owner->lock);
    return kernel_tid;
}

static uint32_t read_owner(const struct waiter *waiter) {
    uint32_t value;
    return user_load32(futex_get_waiter_word(waiter), &value) ? value & FUTEX_TID_MASK : 0;
}

bool priority_boost_wait(struct thread *t) {
    struct m *m = thread_get_m(t);
    const struct waiter *waiter = &t->wait.futex;
    _Atomic uint32_t *proxy_word = &m_get_shim_state(m)->pi_proxy_word;
    uint32_t owner = read_owner(waiter);
    if (owner == (uint32_t)t->tid) // the transfer is in progress
        return !waiter->queued;
    uint32_t kernel_tid = lock_owner_to_m(m, owner);
    if (!kernel_tid)
        return false;
    struct bucket *bucket = waitq_lock(waiter->key);
    bool has_same_owner = waiter->queued && read_owner(waiter) == owner;
    if (has_same_owner)
        *proxy_word = kernel_tid;
    waitq_unlock(bucket);
    if (!has_same_owner)
        return true;

    bool has_deadline = t->deadline != NO_DEADLINE;
    const struct timespec deadline = time_to_spec(t->deadline);
    int command = has_deadline && t->deadline_clock == CLOCK_MONOTONIC ? FUTEX_LOCK_PI2 : FUTEX_LOCK_PI;
    const long arg[6] = {(long)proxy_word, command | FUTEX_PRIVATE_FLAG, 0,
                         has_deadline ? (long)&deadline : 0};
    long result = forward_syscall(t, CALL_BLOCKS, __NR_futex, arg);
    *proxy_word = 0;
    return !result || result == -ETIMEDOUT || result == SHIM_RESTART || result == SHIM_RESTARTABLE;
}

static bool is_donating(const struct m *donor, const struct m *recipient) {
    return donor &&
           (m_get_shim_state(donor)->pi_proxy_word & FUTEX_TID_MASK) == (uint32_t)m_get_tid(recipient);
}

static struct m *find_donor(const struct m *recipient, uintptr_t key) {
    struct bucket *bucket = waitq_lock(key);
    const struct waiter *first = waitq_get_first(bucket, key);
    struct m *donor = NULL;
    for (const struct waiter *waiter = first; waiter && !donor; waiter = get_next_waiter(first, waiter)) {
        struct m *m = waiter->g->m;
        donor = is_donating(m, recipient) ? m : NULL;
    }
    waitq_unlock(bucket);
    return donor;
}

// Returns false if the kernel refuses. It also fails, harmlessly, if the donor has just stopped waiting.
static bool unlock_proxy(const struct m *self, const struct m *donor) {
    return !SYS(futex, &m_get_shim_state(donor)->pi_proxy_word, FUTEX_UNLOCK_PI_PRIVATE) ||
           !is_donating(donor, self);
}

// Each unlock may lower the priority of `self`, so it holds no lock then, and the top waiter comes last.
void priority_boost_release(struct m *self, uintptr_t key, struct m *successor) {
    for (const struct m *donor; (donor = find_donor(self, key)) && unlock_proxy(self, donor);) {
    }
    if (is_donating(successor, self))
        unlock_proxy(self, successor);
}
