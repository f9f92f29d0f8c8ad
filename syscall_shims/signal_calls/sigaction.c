#include "syscall_shims/signal_calls/sigaction.h"

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/futex/waiter_scan.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"

long shim_rt_sigaction(struct thread *t) {
    const long *arg = get_syscall_args(t);
    int signal = (int)arg[0];
    struct signal_action new;
    struct signal_action old;
    if (arg[3] != sizeof new.mask)
        return -EINVAL;
    if (arg[1] && !user_read(&new, arg[1]))
        return -EFAULT;
    if (signal < 1 || signal > SIGNAL_COUNT)
        return -EINVAL;
    if (arg[1] && sync_and_check_signals(t))
        return SHIM_RESTART;
    long error = action_replace(signal, arg[1] ? &new : NULL, &old);
    if (error)
        return error;
    if (arg[1] && action_is_ignored(signal))
        signal_discard_from_process(SIGNAL_BIT(signal));
    if (arg[1] && signal == GLIBC_CANCEL_SIGNAL) // see futex/direct_wait.h
        futex_unpark_waiters(thread_get_m(t), ALL_WAITERS);
    return arg[2] && !user_write(arg[2], &old) ? -EFAULT : 0;
}
