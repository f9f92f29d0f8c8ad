#include "syscall_shims/signals/mask.h"

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/route.h"
#include "syscall_shims/signals/target.h"

void signal_mirror_mask(const struct thread *t) {
    if (likely(!load_relaxed(&t->g.locked_m)))
        return;
    const struct thread_extra *extra = t->extra;
    if (extra && extra->mirrors_mask && thread_is_on_locked_m(t))
        signal_set_kernel_mask(SIG_SETMASK,
                               (t->blocked_signals | (extra->sigwait_history & ~actions_get_handled_set())) &
                                   ~INTERCEPTED_SIGNALS);
}

void signal_start_mirroring(struct m *self, struct thread *target) {
    struct thread_extra *extra = thread_ensure_extra(target);
    if (extra)
        extra->mirrors_mask = true;
    g_interrupt(self, &target->g, PENDING_SIGNAL);
}

void signal_start_mirroring_by_tid(struct thread *t, int tid) {
    struct thread *target = thread_lock_by_tid(tid);
    if (target) {
        signal_start_mirroring(thread_get_m(t), target);
        lock_release(&target->lock);
    }
}

void signal_set_mask(struct thread *t, uint64_t blocked) {
    uint64_t old = load_relaxed(&t->blocked_signals);
    blocked &= ~UNBLOCKABLE_SIGNALS;
    if (blocked == old)
        return;
    // Only unblocking needs the fence; see pending.h. If a signal is routed to this thread while it blocks
    // that signal, signal_claim retargets it.
    store_relaxed(&t->blocked_signals, blocked);
    if (old & ~blocked) {
        full_fence();
        signal_note_unblocked(t, old & ~blocked);
    }
    if (unlikely((t->pending_signals | process_pending_signals) & ~blocked))
        t->g.pending_work |= PENDING_SIGNAL;
    signal_retarget_if_pending(thread_get_m(t), blocked & ~old);
    signal_mirror_mask(t);
}

long signal_set_temporary_mask(struct thread *t, uint64_t blocked) {
    struct thread_extra *extra = thread_ensure_extra(t);
    if (!extra)
        return -ENOMEM;
    extra->saved_mask = t->blocked_signals;
    extra->has_saved_mask = true;
    signal_set_mask(t, blocked);
    return 0;
}

long signal_set_temporary_mask_from_user(struct thread *t, long address, long size) {
    uint64_t blocked;
    if (!address)
        return 0;
    if (size != sizeof blocked)
        return -EINVAL;
    return user_read(&blocked, address) ? signal_set_temporary_mask(t, blocked) : -EFAULT;
}

void signal_restore_mask(struct thread *t) {
    struct thread_extra *extra = load_relaxed(&t->extra);
    if (extra && extra->has_saved_mask && !m_get_shim_state(thread_get_m(t))->claimed_signal.is_present) {
        extra->has_saved_mask = false;
        signal_set_mask(t, extra->saved_mask);
    }
}
