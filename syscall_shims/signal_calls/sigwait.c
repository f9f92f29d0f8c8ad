#include "syscall_shims/signal_calls/sigwait.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/signalfd.h"
#include "syscall_shims/signal_calls/posix_timers.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/queue.h"
#include "syscall_shims/signals/route.h"

long shim_pause(struct thread *t) {
    return signal_interrupts_syscall(t) ? -EINTR : thread_park(t, shim_pause);
}

long shim_rt_sigsuspend(struct thread *t) {
    const long *arg = get_syscall_args(t);
    long error = arg[0] ? signal_set_temporary_mask_from_user(t, arg[0], arg[1]) : -EFAULT;
    return error ? error : shim_pause(t);
}

// For a signal that is not blocked outside the wait, the kernel acts when it is sent if the action is to
// ignore it or to terminate without a core dump. For a process-directed signal, ignoring depends on the main
// thread's mask.
static bool bypasses_sigwait(const struct thread *t, const siginfo_t *info, bool is_for_thread) {
    int signal = info->si_signo;
    uint64_t bit = SIGNAL_BIT(signal);
    if (t->extra->saved_mask & bit || action_has_handler(signal))
        return false;
    if (action_is_ignored(signal))
        return is_for_thread || info->si_code == SI_TKILL || !(threads.main->blocked_signals & bit);
    return !action_dumps_core(signal) && !(bit & STOP_SIGNALS);
}

static bool dequeue_awaited_signal(struct thread *t, uint64_t awaited, siginfo_t *info) {
    for (;;) {
        bool is_for_thread = signal_queue_pop(t, awaited, info);
        if (!is_for_thread && !signal_dequeue(t, awaited, info))
            return false;
        if (!bypasses_sigwait(t, info, is_for_thread))
            return true;
        action_apply_default(info->si_signo, info);
    }
}

// The signals of `sigwait_set` are unblocked during the wait, so that they are routed to this thread.
static long wait_for_signal(struct thread *t) {
    struct thread_extra *extra = t->extra;
    uint64_t awaited = extra->sigwait_set;
    siginfo_t info;
    bool was_interrupted = atomic_fetch_and(&t->g.pending_work, ~(uint32_t)PENDING_SIGNAL) & PENDING_SIGNAL;
    bool found = dequeue_awaited_signal(t, awaited, &info);
    uint64_t others = ~t->blocked_signals & ~awaited;
    bool has_other_signals = t->pending_signals & others || signal_get_available_set(t, others);
    if (!found && !has_other_signals && !deadline_has_passed(t)) {
        if (was_interrupted)
            signal_retarget_if_pending(thread_get_m(t), t->blocked_signals);
        return thread_park(t, wait_for_signal);
    }

    signal_restore_mask(t);
    if (was_interrupted || has_other_signals)
        t->g.pending_work |= PENDING_SIGNAL;
    if (!found && has_other_signals && !signal_interrupts_syscall(t)) { // another thread has dequeued it
        signal_set_temporary_mask(t, t->blocked_signals & ~awaited);
        t->resume = wait_for_signal;
        return SHIM_CONTINUE;
    }
    extra->sigwait_set = 0;
    if (!found)
        return has_other_signals ? -EINTR : -EAGAIN;
    return get_syscall_args(t)[1] && !user_write(get_syscall_args(t)[1], &info) ? -EFAULT : info.si_signo;
}

// A thread that mirrors its mask also receives signals in its M's queue, which only the kernel can wait on.
static bool must_wait_in_kernel(const struct thread *t, uint64_t set) {
    return t->extra->mirrors_mask && thread_is_on_locked_m(t) &&
           !((t->pending_signals | signal_buffer_get_set()) & set);
}

// Returns false if the wait must be repeated.
static bool wait_in_kernel(struct thread *t, long *result) {
    struct syscall_args args = copy_syscall_args(t);
    const struct timespec remaining = time_to_spec(deadline_get_remaining(t));
    args.values[2] = t->deadline == NO_DEADLINE ? 0 : (long)&remaining;
    *result = forward_once_with_signals(t, CALL_BLOCKS, __NR_rt_sigtimedwait, args.values);
    return *result != SHIM_CONTINUE;
}

long shim_rt_sigtimedwait(struct thread *t) {
    const long *arg = get_syscall_args(t);
    uint64_t set;
    int64_t timeout = NO_DEADLINE;
    if (arg[3] != sizeof set)
        return -EINVAL;
    if (!user_read(&set, arg[0]))
        return -EFAULT;
    long result = arg[2] ? user_read_timespec(arg[2], &timeout) : 0;
    struct thread_extra *extra = thread_ensure_extra(t);
    if (result || !extra)
        return result ? result : -ENOMEM;
    if (timeout != NO_DEADLINE)
        deadline_start_timeout(t, timeout);
    posix_timers_sync_signals(t, timeout ? set & t->pending_signals : set);
    while (must_wait_in_kernel(t, set))
        if (wait_in_kernel(t, &result))
            return result;
    if (!(t->pending_signals & set))
        signal_route(thread_get_m(t));
    extra->sigwait_set = set & ~UNBLOCKABLE_SIGNALS;
    extra->sigwait_history |= set;
    signal_set_temporary_mask(t, t->blocked_signals & ~set);
    return wait_for_signal(t);
}
