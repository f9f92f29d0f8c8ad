#include "syscall_shims/futex/robust.h"

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/futex/futex.h"
#include "syscall_shims/futex/futex_pi.h"

enum { PI_FUTEX_BIT = 1 }; // the low bit of a list pointer marks a priority-inheritance futex

long shim_set_robust_list(struct thread *t) {
    const long *arg = get_syscall_args(t);
    if (arg[1] != sizeof(struct robust_list_head))
        return -EINVAL;
    t->robust_list = (void *)arg[0];
    return unlikely(g_get_lock_reasons(&t->g) & LOCK_SHARED_MUTEX) && thread_is_on_locked_m(t)
               ? forward_nonblocking(t)
               : 0;
}

long shim_get_robust_list(struct thread *t) {
    const long *arg = get_syscall_args(t);
    int tid = (int)arg[0] ? (int)arg[0] : t->tid;
    struct thread *target = thread_lock_by_tid(tid);
    if (!target)
        return forward_nonblocking(t);
    void *list = target->robust_list;
    const size_t size = sizeof(struct robust_list_head);
    lock_release(&target->lock);
    return user_write(arg[2], &size) && user_write(arg[1], &list) ? 0 : -EFAULT;
}

long robust_enable_shared_mutexes(struct thread *t) {
    if (!g_lock_to_m(thread_get_m(t), &t->g, LOCK_SHARED_MUTEX))
        return -EAGAIN;
    if (!thread_is_on_locked_m(t))
        return SHIM_RESTART;
    SYS(set_robust_list, t->robust_list, sizeof(struct robust_list_head));
    t->uses_shared_mutexes = true;
    return 0;
}

static COLD void release_entry(struct thread *t, uintptr_t link, uintptr_t offset, bool is_pending) {
    const struct futex futex = {.word = (uint32_t *)((link & ~(uintptr_t)PI_FUTEX_BIT) + offset)};
    bool is_pi = link & PI_FUTEX_BIT;
    uint32_t observed;
    if (futex_is_misaligned(futex) || !user_load32(futex.word, &observed))
        return;
    // The thread exited between the unlock and the wake-up.
    if (is_pending && !is_pi && !(observed & FUTEX_TID_MASK))
        futex_wake_one(thread_get_m(t), futex.word);
    int kernel_tid = thread_is_on_locked_m(t) ? m_get_tid(thread_get_m(t)) : t->tid;
    uint32_t old;
    do {
        old = observed;
        int owner = (int)(old & FUTEX_TID_MASK);
        if (owner != t->tid && owner != kernel_tid)
            return;
        if (!user_compare_swap32(futex.word, &observed, (old & FUTEX_WAITERS) | FUTEX_OWNER_DIED))
            return;
    } while (observed != old);
    if (!(old & FUTEX_WAITERS))
        return;
    if (!is_pi)
        futex_wake_one(thread_get_m(t), futex.word);
    else if (!futex_is_in_shared_memory(futex))
        futex_pi_handle_owner_death(t, futex);
    else // the kernel transfers it when the owner's M exits, which the first M does only if it is locked
        g_lock_to_m(thread_get_m(t), &t->g, LOCK_SHARED_MUTEX);
}

void robust_release_all(struct thread *t) {
    const struct robust_list_head *head = t->robust_list;
    uintptr_t end = (uintptr_t)head;
    // The list's memory may be freed before the M exits.
    if (unlikely(g_get_lock_reasons(&t->g) & LOCK_SHARED_MUTEX) && thread_is_on_locked_m(t))
        SYS(set_robust_list, NULL, sizeof *head);
    uint64_t link;
    uint64_t offset;
    uint64_t pending;
    if (!head || !user_load64(&head->list.next, &link) || !user_load64(&head->futex_offset, &offset) ||
        !user_load64(&head->list_op_pending, &pending))
        return;
    for (int remaining = ROBUST_LIST_LIMIT; remaining && (link & ~(uint64_t)PI_FUTEX_BIT) != end;
         remaining--) {
        uintptr_t current = link;
        if (!user_load64((const void *)(current & ~(uintptr_t)PI_FUTEX_BIT), &link))
            break;
        if (current != pending)
            release_entry(t, current, offset, false);
    }
    if (pending)
        release_entry(t, pending, offset, true);
}
