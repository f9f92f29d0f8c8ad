#include "syscall_shims/futex/waiter_scan.h"

#include "syscall_shims/futex/futex.h"
#include "syscall_shims/futex/futex2.h"

// Another thread's frame may change at any time. It is stable from before the thread locks its bucket until
// its wait ends, and unparking a thread that does not wait is harmless.
static bool is_in_futex_wait(struct thread *t) {
    long number = get_syscall_number(t);
    int command = (int)get_syscall_args(t)[1] & FUTEX_CMD_MASK;
    return number == __NR_futex ? command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET
                                : number == __NR_futex_waitv || number == FUTEX2_WAIT_SYSCALL;
}

// A service M cannot recover from a fault, so it lets the kernel compare the word.
static bool has_word_changed(const struct m *self, const uint32_t *word, uint32_t expected) {
    uint32_t value;
    if (m_get_role(self) == M_SERVICE)
        return SYS(futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, expected) == -EAGAIN;
    return user_load32(word, &value) && value != expected;
}

static bool is_wait_stale(const struct m *self, struct thread *t) {
    const long *arg = get_syscall_args(t);
    uint32_t expected = (uint32_t)arg[get_syscall_number(t) == __NR_futex ? 2 : 1];
    return futex_was_requeued(t) || context_get_form(&t->g.context) == FORM_FOREIGN ||
           has_word_changed(self, (const uint32_t *)arg[0], expected);
}

bool futex_is_wait_stale(struct thread *t) {
    return is_wait_stale(thread_get_m(t), t);
}

// g_park_under_lock would overwrite a notification that arrived during the waiter's critical section.
static void synchronize_with_waiter(struct thread *t) {
    uint32_t *word = (uint32_t *)get_syscall_args(t)[0];
    const uintptr_t keys[2] = {futex_get_key((struct futex){word, true}),
                               futex_get_key((struct futex){word, false})};
    struct bucket *buckets[2];
    waitq_lock_two(keys, buckets);
    waitq_unlock_two(buckets);
}

bool futex_unpark_waiters(struct m *self, enum waiter_selection selection) {
    struct g_list ready = {0};
    full_fence();
    for (struct thread *t = NULL; (t = thread_get_next(t));) {
        if (!is_in_futex_wait(t))
            continue;
        synchronize_with_waiter(t);
        if (selection == ALL_WAITERS || get_syscall_number(t) == __NR_futex_waitv || !t->wait.futex.queued ||
            is_wait_stale(self, t))
            g_unpark_into(&t->g, &ready);
    }
    bool has_unparked = ready.count;
    sched_wake_list(self, &ready);
    return has_unparked;
}

bool futex_has_waiter_outside_kernel(void) {
    for (struct thread *t = NULL; (t = thread_get_next(t));) {
        const struct m *m = thread_get_m(t);
        if (t->resume && is_in_futex_wait(t) && !(m && m_is_in_syscall(m)))
            return true;
    }
    return false;
}
