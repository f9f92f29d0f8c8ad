#include "syscall_shims/signal_calls/sigprocmask.h"

#include "syscall_shims/signal_calls/posix_timers.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/route.h"

HOT_PATH long shim_rt_sigprocmask(struct thread *t) {
    const long *arg = get_syscall_args(t);
    uint64_t old = load_relaxed(&t->blocked_signals);
    uint64_t set;
    if (unlikely(arg[3] != sizeof set))
        return -EINVAL;
    if (arg[1]) {
        int how = (int)arg[0];
        if (unlikely(!user_load64((const void *)arg[1], &set)))
            return -EFAULT;
        if (how == SIG_BLOCK)
            set |= old;
        else if (how == SIG_UNBLOCK)
            set = old & ~set;
        else if (unlikely(how != SIG_SETMASK))
            return -EINVAL;
        // A signal that arrived before this call must be handled before the new mask blocks it.
        if (signal_interrupts_syscall(t))
            return SHIM_RESTART;
        posix_timers_sync_signals(t, old & ~set & load_relaxed(&t->pending_signals));
        signal_set_mask(t, set);
        // Only glibc blocks GLIBC_CANCEL_SIGNAL, in short sections during which the program cannot have
        // observed that a signal was sent.
        if (!(old & SIGNAL_BIT(GLIBC_CANCEL_SIGNAL)) && old & ~set & actions_get_handled_set())
            signal_route_sync(t);
    }
    return arg[2] && !user_store64((void *)arg[2], old) ? -EFAULT : 0;
}

long shim_rt_sigpending(struct thread *t) {
    const long *arg = get_syscall_args(t);
    posix_timers_sync_signals(t, t->blocked_signals);
    uint64_t pending = (signal_route(thread_get_m(t)) | t->pending_signals) & t->blocked_signals;
    if ((size_t)arg[1] > sizeof pending)
        return -EINVAL;
    return user_copy((void *)arg[0], &pending, (size_t)arg[1]) ? 0 : -EFAULT;
}
