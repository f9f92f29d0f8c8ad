#include "syscall_shims/signals/pending.h"

#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/queue.h"
#include "syscall_shims/signals/sigio.h"
#include "syscall_shims/signals/signalfd_waiters.h"

long signal_post(struct m *self, struct thread *target, const siginfo_t *info, int *overruns) {
    int signal = info->si_signo;
    uint64_t bit = SIGNAL_BIT(signal);
    if (!(target->blocked_signals & bit) && signal_can_apply_default(target, signal)) {
        action_apply_default(signal, info);
        return 0;
    }
    long error = signal_queue_add(target, info, overruns);
    if (error)
        return error;
    // This read must follow the write to `pending_signals`; see pending.h.
    const struct thread_extra *extra = target->extra;
    if (!(target->blocked_signals & bit) || (extra && extra->is_polling_in_kernel))
        g_interrupt(self, &target->g, PENDING_SIGNAL);
    else if (target->g.m != self && g_unpark(&target->g)) // it may be waiting on a signalfd
        sched_wake(self, &target->g);
    return 0;
}

void signal_post_to_main(struct m *self, const siginfo_t *info) {
    struct thread *main = thread_lock_by_tid(process_id);
    if (main) {
        int overruns;
        signal_post(self, main, info, info->si_code == SI_TIMER ? &overruns : NULL);
        lock_release(&main->lock);
    }
}

// On the first M, only the dequeued siginfo tells a signal that was directed to the main thread from a
// process-directed one.
bool signal_dequeue(struct thread *t, uint64_t allowed, siginfo_t *info) {
    struct m *m = thread_get_m(t);
    while (!signal_queue_pop(t, allowed, info)) {
        if (!signal_dequeue_from_process(t, allowed, info))
            return false;
        if (m != m_get_first() || t == threads.main || info->si_code != SI_TKILL)
            break;
        signal_post_to_main(m, info);
    }
    return true;
}

static bool load_claimed_action(struct claimed_signal *claimed) {
    struct signal_action action;
    if (!action_get_for_delivery(claimed->info.si_signo, &action))
        return false;
    claimed->handler = action.handler;
    claimed->restorer = action.restorer;
    claimed->flags = action.flags;
    claimed->mask = action.mask;
    return claimed->is_present = true;
}

// The core file must show the thread's registers, so signal_deliver raises the signal on the way back to the
// program. Under the syscall proxy the rt_sigreturn that this needs may be forbidden.
static bool claim_core_dump(const struct thread *t, struct claimed_signal *claimed) {
    claimed->handler = (uintptr_t)SIG_DFL;
    claimed->flags = 0;
    return claimed->is_present = !m_uses_syscall_proxy(thread_get_m(t));
}

void signal_terminate_process(const siginfo_t *info) {
    action_reset_for_crash(info->si_signo);
    signal_queue_on_current_m(info);
    signal_set_kernel_mask(SIG_UNBLOCK, SIGNAL_BIT(info->si_signo));
    fatal("signal %d with its default action did not terminate the process", info->si_signo);
}

void signal_force(struct thread *t, const siginfo_t *info) {
    struct claimed_signal *claimed = &m_get_shim_state(thread_get_m(t))->claimed_signal;
    claimed->info = *info;
    claimed->is_fault = true;
    t->g.pending_work |= PENDING_SIGNAL;
}

// Whether the kernel may have sent the signal to one M, and not to the process.
static bool may_be_thread_directed(const siginfo_t *info) {
    return info->si_code == SI_TKILL ||
           SIGNAL_BIT(info->si_signo) & (SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ) | SIGNAL_BIT(SIGIO) |
                                         SIGNAL_BIT(SIGURG) | sigio_substitute_signals);
}

// The M's mask lags behind the thread's. A signal for the process that the thread blocks returns to the
// kernel's queue.
static void queue_directed_signal(struct thread *t) {
    struct m *m = thread_get_m(t);
    if (likely(!m_get_shim_state(m)->has_directed_signal))
        return;
    const siginfo_t *info = &m_get_shim_state(m)->directed_signal;
    if (!(t->blocked_signals & SIGNAL_BIT(info->si_signo)) || may_be_thread_directed(info) ||
        SYS(rt_sigqueueinfo, m_get_tid(m), info->si_signo, info)) {
        lock_acquire(&t->lock, RANK_THREAD);
        signal_queue_add(t, info, NULL);
        lock_release(&t->lock);
    }
    m_get_shim_state(m)->has_directed_signal = false;
    signal_mirror_mask(t);
}

NOINLINE bool signal_claim(struct thread *t) {
    struct claimed_signal *claimed = &m_get_shim_state(thread_get_m(t))->claimed_signal;
    if (claimed->is_fault) {
        claimed->is_fault = false;
        bool is_fatal =
            t->blocked_signals & SIGNAL_BIT(claimed->info.si_signo) || !load_claimed_action(claimed);
        if (is_fatal && (process_id == 1 || !claim_core_dump(t, claimed)))
            signal_terminate_process(&claimed->info);
    }
    if (!claimed->is_present)
        t->g.pending_work &= ~(uint32_t)PENDING_SIGNAL;
    queue_directed_signal(t);
    while (!claimed->is_present && signal_dequeue(t, ~t->blocked_signals, &claimed->info)) {
        claimed->fault = (struct fault_details){0};
        int signal = claimed->info.si_signo;
        if (!load_claimed_action(claimed) && !(action_dumps_core(signal) && claim_core_dump(t, claimed)))
            action_apply_default(signal, &claimed->info);
    }
    if (!claimed->is_present)
        signal_retarget_if_pending(thread_get_m(t), t->blocked_signals);
    if (claimed->is_present && !(load_relaxed(&t->g.pending_work) & PENDING_SIGNAL))
        t->g.pending_work |= PENDING_SIGNAL;
    return claimed->is_present;
}

NOINLINE void signal_discard_pending(struct thread *t) {
    signal_queue_discard(t, UINT64_MAX);
    signalfd_waiters_remove(t);
}

static NOINLINE void post_to_self(struct thread *t, const siginfo_t *info) {
    lock_acquire(&t->lock, RANK_THREAD);
    signal_post(thread_get_m(t), t, info, NULL);
    lock_release(&t->lock);
}

void signal_collect_raised(struct thread *t, long error) {
    siginfo_t info;
    if (unlikely(error == -EPIPE || error == -EFBIG) &&
        signal_dequeue_from_kernel(SIGNAL_BIT(error == -EPIPE ? SIGPIPE : SIGXFSZ), &info))
        post_to_self(t, &info);
}

bool sync_and_check_signals(struct thread *t) {
    signal_route_sync(t);
    return signal_interrupts_syscall(t);
}

void sync_pending_signals(struct thread *t) {
    uint64_t for_this_thread =
        actions_get_handled_set() & ~(t->blocked_signals | INTERCEPTED_SIGNALS | GLIBC_SIGNALS);
    if (for_this_thread && t != threads.main && threads.main->is_alive)
        for_this_thread &= threads.main->blocked_signals;
    if (for_this_thread)
        signal_route_sync(t);
}

void signal_discard_from_process(uint64_t signals) {
    siginfo_t info;
    while (signal_buffer_pop(signals, &info)) {
    }
    signal_queue_discard_all_threads(signals);
}
