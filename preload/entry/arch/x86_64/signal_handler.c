#include "preload/entry/signal_handler.h"

#include "preload/entry/arch/x86_64/single_step.h"
#include "preload/entry/arch/x86_64/syscall_trap.h"
#include "preload/entry/syscall_entry.h"
#include "preload/patch/patch.h"
#include "syscall_shims/dispatch/signal_entry.h"
#include "syscall_shims/signals/actions.h"

// Returns false in the libc wrappers and in the libc functions that they call, which run as program code.
static bool is_in_goro(const struct m *m, const greg_t *registers) {
    uintptr_t pc = (uintptr_t)registers[REG_RIP];
    return m_is_on_own_stack(m, (uintptr_t)registers[REG_RSP]) || context_is_resuming(pc) ||
           syscall_entry_contains(pc);
}

static void handle_internal_fault(siginfo_t *info, ucontext_t *context) {
    // SIGTRAP comes from a watchpoint on memory that goro has accessed for the program.
    if (info->si_signo == SIGTRAP || context_recover_access(context))
        return;
    if (info->si_signo == SIGSYS && info->si_code == SIGSYS_FROM_SECCOMP) {
        // An inherited seccomp filter rejected a syscall. If a G is running, the syscall was made on its
        // behalf.
        const struct m *m = m_from_signal_context(context);
        struct g *g = m_get_g(m);
        if (!g || g->m != m)
            fatal("a seccomp filter forbids syscall %d, which goro requires", info->si_syscall);
        info->si_call_addr = (void *)g->context.frame.rip;
        signal_entry_handle_fault(thread_from_g(g), info, context);
    } else {
        action_reset_for_crash(info->si_signo);
        long tid = SYS(gettid);
        SYS(tkill, tid, info->si_signo);
    }
}

void entry_handle_signal(int signal, siginfo_t *info, void *raw_context) {
    ucontext_t *context = raw_context;
    greg_t *registers = context->uc_mcontext.gregs;
    // The kernel clears the other mode flags on entry to a handler.
    if (unlikely(registers[REG_EFL] & EFLAGS_ALIGNMENT_CHECK))
        __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~(uint64_t)EFLAGS_ALIGNMENT_CHECK);
    struct m *m = m_from_signal_context(context);
    struct g *g = m_get_g(m);
    bool in_goro = is_in_goro(m, registers);
    if (signal == SIGSYS && info->si_code == SIGSYS_FROM_DISPATCH) {
        syscall_trap_handle(m, info, context, in_goro);
        return;
    }
    if (syscall_trap_end_passthrough(m, info, context) ||
        (signal == SIGTRAP && info->si_code == TRAP_TRACE && single_step_handle_trap(g, context)))
        return;
    if (cpu_sampler_receive(m, info) || ipi_receive(m, info)) {
        if (!in_goro)
            syscall_trap_repeat_if_suppressed(g, registers);
    } else if (!(FAULT_SIGNALS & SIGNAL_BIT(signal)) || info->si_code <= 0) {
        signal_entry_handle_async(m, info, context);
    } else if (in_goro) {
        handle_internal_fault(info, context);
    } else if (!signal_entry_handle_fault(thread_from_g(g), info, context)) {
        return;
    }

    if (in_goro) {
        context_restart_check(context, g);
    } else if (g->pending_work) {
        registers[REG_RIP] = (greg_t)patch_original_pc((uintptr_t)registers[REG_RIP]);
        context_capture(context, g, FORM_INTERRUPTED, context_resume);
    }
}
