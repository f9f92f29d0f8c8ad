#include "syscall_shims/signals/deliver.h"

#include "syscall_shims/core/hooks.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/alt_stack.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/pending.h"

static uintptr_t internal_restorer;
_Atomic uintptr_t signal_libc_restorer;

void signal_delivery_init(uintptr_t restorer) {
    internal_restorer = restorer;
}

static uintptr_t select_restorer(const struct claimed_signal *signal) {
    if (!signal_libc_restorer && signal_restorer_is_libc(signal->restorer))
        signal_libc_restorer = signal->restorer;
    bool is_libc = signal->restorer && signal->restorer == signal_libc_restorer;
    return is_libc && !load_relaxed(&threads_have_foreign_tls) ? internal_restorer : signal->restorer;
}

// Returns false if the frame cannot be written to the stack.
static bool push_frame(struct thread *t, const struct claimed_signal *signal) {
    const struct thread_extra *extra = t->extra;
    uintptr_t sp = frame_get_sp(thread_get_frame(t));
    stack_t stack = alt_stack_get(t);
    struct signal_frame_options options = {
        .info = &signal->info,
        .handler = signal->handler,
        .restorer = select_restorer(signal),
        .stack_top = stack_skip_red_zone(sp),
        .uses_alt_stack = alt_stack_is_active(stack, sp),
        .alt_stack = stack,
        .mask = extra && extra->has_saved_mask ? extra->saved_mask : t->blocked_signals,
        .fault = signal->fault,
    };
    if (signal->flags & SA_ONSTACK && stack.ss_size && !alt_stack_is_active(stack, options.stack_top)) {
        options.stack_top = (uintptr_t)stack.ss_sp + stack.ss_size;
        options.uses_alt_stack = true;
    }
    return signal_frame_push(&t->g.context, &options);
}

static void force_sigsegv(struct thread *t) {
    signal_force(t, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
}

// Returns to the program with the signal pending and unblocked, so that the kernel dumps the program's
// registers and not goro's.
static COLD _Noreturn void dump_core(struct thread *t, const siginfo_t *info) {
    shims_hooks.before_exit();
    uint64_t mask = signal_set_kernel_mask(SIG_SETMASK, UINT64_MAX);
    action_reset_for_crash(info->si_signo);
    signal_queue_on_current_m(info);
    context_resume_with_mask(&t->g.context, mask & ~SIGNAL_BIT(info->si_signo));
}

void signal_deliver(struct thread *t) {
    struct claimed_signal *signal = &m_get_shim_state(thread_get_m(t))->claimed_signal;
    while (signal_claim(t)) {
        uint64_t bit = SIGNAL_BIT(signal->info.si_signo);
        signal->is_present = false;
        if (signal->handler == (uintptr_t)SIG_DFL)
            dump_core(t, &signal->info);
        if (!push_frame(t, signal)) {
            if (bit == SIGNAL_BIT(SIGSEGV))
                t->blocked_signals |= bit; // a forced signal that is blocked is fatal
            force_sigsegv(t);
            continue;
        }
        struct thread_extra *extra = t->extra;
        if (extra) {
            extra->has_saved_mask = false;
            if (extra->signal_stack.ss_flags & AUTODISARM)
                extra->signal_stack = (stack_t){0};
        }
        signal_set_mask(t, t->blocked_signals | signal->mask | (signal->flags & SA_NODEFER ? 0 : bit));
    }
}

long shim_rt_sigreturn(struct thread *t) {
    uintptr_t sp = frame_get_sp(thread_get_frame(t));
    uint64_t mask;
    stack_t stack;
    if (!signal_frame_pop(&t->g.context, &mask, &stack)) {
        force_sigsegv(t);
        return 0;
    }
    signal_set_mask(t, mask);
    alt_stack_set(t, stack, sp);
    return SHIM_NO_RESULT;
}
