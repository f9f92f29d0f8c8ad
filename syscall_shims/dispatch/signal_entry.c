#include "syscall_shims/dispatch/signal_entry.h"

#include "syscall_shims/memory/stack_pool.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/route.h"

bool signal_entry_handle_fault(struct thread *t, const siginfo_t *info, const ucontext_t *context) {
    int signal = info->si_signo;
    if (t->blocked_signals & SIGNAL_BIT(signal) || !action_has_handler(signal)) {
        action_reset_for_crash(signal);
        SYS(rt_tgsigqueueinfo, process_id, m_get_tid(thread_get_m(t)), signal, info);
        return false;
    }
    struct claimed_signal *claimed = &m_get_shim_state(thread_get_m(t))->claimed_signal;
    signal_force(t, info);
    if (signal == SIGSEGV && stack_pool_is_guard((uintptr_t)info->si_addr))
        claimed->info.si_code = SEGV_ACCERR; // a guard marker faults as if nothing were mapped
    claimed->fault = signal_context_get_fault_details(context);
    return true;
}

void signal_entry_handle_async(struct m *m, const siginfo_t *info, ucontext_t *context) {
    uint64_t bit = SIGNAL_BIT(info->si_signo);
    // `directed_signal` holds one signal. Others stay pending in the kernel until the M unblocks them.
    if (!(bit & INTERCEPTED_SIGNALS))
        context->uc_sigmask.__val[0] |= ~INTERCEPTED_SIGNALS;
    struct g *locked_g = m_get_locked_g(m);
    if (!(bit & INTERCEPTED_SIGNALS) && locked_g && locked_g->locked_m == m &&
        !m_get_shim_state(m)->has_directed_signal) {
        m_get_shim_state(m)->directed_signal = *info;
        m_get_shim_state(m)->has_directed_signal = true;
        locked_g->pending_work |= PENDING_SIGNAL;
        if (g_unpark(locked_g))
            g_wake_locked_m(locked_g);
        return;
    }
    if (!signal_buffer_add(info))
        return;
    // A profiling signal, or one that was sent to this M, goes to the running G. One that was sent to the
    // process is routed by sysmon, which prefers the main thread.
    struct g *g = m_get_g(m);
    bool is_for_process = info->si_code == SI_USER || info->si_code == SI_QUEUE;
    if (!is_for_process && g && g->m == m && !(thread_from_g(g)->blocked_signals & bit)) {
        process_pending_signals |= bit;
        g->pending_work |= PENDING_SIGNAL;
        g->permit = PERMIT_NOTIFIED;
    } else {
        process_pending_signals &= ~bit;
        sysmon_report_signal();
    }
}
