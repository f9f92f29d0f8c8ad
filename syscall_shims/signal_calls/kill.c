#include "syscall_shims/signal_calls/kill.h"

#include "syscall_shims/core/call_site.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/queue.h"
#include "syscall_shims/signals/route.h"

// PIDFD_SELF_THREAD and PIDFD_SIGNAL_THREAD, which older headers lack.
enum { SELF_THREAD_PIDFD = -10000, SIGNAL_THREAD_FLAG = 1 };

// Sending SIGCONT discards pending stop signals, and the reverse.
static uint64_t get_cancelled_signals(int signal) {
    if (signal == SIGCONT)
        return STOP_SIGNALS;
    return signal > 0 && signal <= SIGNAL_COUNT && SIGNAL_BIT(signal) & STOP_SIGNALS ? SIGNAL_BIT(SIGCONT)
                                                                                     : 0;
}

// The kernel accepts such an si_code only if the target is the caller's own tid.
static bool is_reserved_code(int code) {
    return code >= 0 || code == SI_TKILL;
}

// A signal that the process sends itself is pending, or handled, by the time that the call returns.
static long send_and_route(struct thread *t, const long arg[6], bool is_for_own_process) {
    long result = sys_call_array(get_syscall_number(t), arg);
    if (!result && is_for_own_process)
        signal_discard_from_process(get_cancelled_signals((int)arg[1]));
    if (!result)
        signal_route_sync(t);
    return result;
}

// The kernel would deliver an intercepted signal to any M, possibly after the syscall has returned, so it is
// added to the buffer directly.
static long send_intercepted_signal(struct thread *t, int signal) {
    const long *arg = get_syscall_args(t);
    siginfo_t info = signal_make_tkill_info(signal);
    info.si_code = SI_USER;
    if (get_syscall_number(t) == __NR_rt_sigqueueinfo) {
        if (!user_read(&info, arg[2]))
            return -EFAULT;
        if (is_reserved_code(info.si_code) && (int)arg[0] != t->tid)
            return -EPERM;
        info.si_signo = signal;
    }
    if (signal_buffer_add(&info))
        signal_retarget(thread_get_m(t), SIGNAL_BIT(signal));
    signal_route_sync(t);
    return 0;
}

// Also implements rt_sigqueueinfo. The tid of any thread identifies its process.
long shim_kill(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    if (tid_is_virtual((int)args.values[0]) && thread_exists((int)args.values[0]))
        args.values[0] = process_id;
    int signal = (int)args.values[1];
    if ((int)args.values[0] == process_id && signal > 0 && signal < FIRST_REALTIME_SIGNAL &&
        INTERCEPTED_SIGNALS & SIGNAL_BIT(signal))
        return send_intercepted_signal(t, signal);
    bool is_for_own_process = (int)args.values[0] == process_id || !(int)args.values[0];
    if (get_syscall_number(t) == __NR_rt_sigqueueinfo && (int)get_syscall_args(t)[0] == t->tid)
        args.values[0] = m_get_tid(thread_get_m(t)); // see is_reserved_code
    return send_and_route(t, args.values, is_for_own_process);
}

// glibc passes the kernel tid of a locked M while that replaces the thread's tid; see futex/robust.h.
static struct thread *lock_by_any_tid(int tid) {
    return thread_lock_by_tid(tid_is_virtual(tid) ? tid : tid_from_kernel_tid(tid));
}

// Applies RLIMIT_SIGPENDING as the kernel does: only to a real-time signal that would be queued.
static long post_within_limit(struct m *self, struct thread *target, const siginfo_t *info) {
    int signal = info->si_signo;
    bool is_discarded = action_is_ignored(signal) && !(target->blocked_signals & SIGNAL_BIT(signal));
    if (signal >= FIRST_REALTIME_SIGNAL && !is_discarded && signal_queue_is_full()) {
        if (info->si_code != SI_USER)
            return -EAGAIN;
        if (target->pending_signals & SIGNAL_BIT(signal))
            return 0;
    }
    return signal_post(self, target, info, NULL);
}

static long send_to_thread(struct thread *t, int tid, siginfo_t *info) {
    int signal = info->si_signo;
    if (tid <= 0)
        return -EINVAL;
    // glibc signals each thread to repeat a change of credentials. goro repeats the change on each M instead.
    if (signal == IPI_SIGNAL && call_site_is_libc(t))
        return -ESRCH;
    if (unlikely(get_cancelled_signals(signal)) && thread_exists(tid)) {
        siginfo_t unused;
        signal_discard_from_process(get_cancelled_signals(signal));
        while (signal_dequeue_from_kernel(get_cancelled_signals(signal), &unused)) {
        }
    }
    struct thread *target = lock_by_any_tid(tid);
    if (!target)
        return tid == process_id ? 0 : -ESRCH; // an exited main thread remains as a zombie
    long result = 0;
    if ((unsigned)signal > SIGNAL_COUNT)
        result = -EINVAL;
    else if (signal && !(SIGNAL_BIT(signal) & UNBLOCKABLE_SIGNALS))
        result = post_within_limit(thread_get_m(t), target, info);
    lock_release(&target->lock);
    // These affect the whole process. Sending them to this M makes that happen before the call returns.
    if (signal == SIGKILL || signal == SIGSTOP)
        return SYS(tgkill, process_id, m_get_tid(thread_get_m(t)), signal);
    return result;
}

static long kill_thread(struct thread *t, int tid, int signal) {
    siginfo_t info = signal_make_tkill_info(signal);
    return send_to_thread(t, tid, &info);
}

long shim_tkill(struct thread *t) {
    int tid = (int)get_syscall_args(t)[0];
    return tid_is_virtual(tid) || tid == process_id ? kill_thread(t, tid, (int)get_syscall_args(t)[1])
                                                    : forward_nonblocking(t);
}

long shim_tgkill(struct thread *t) {
    const long *arg = get_syscall_args(t);
    return (int)arg[0] == process_id ? kill_thread(t, (int)arg[1], (int)arg[2]) : forward_nonblocking(t);
}

long shim_rt_tgsigqueueinfo(struct thread *t) {
    const long *arg = get_syscall_args(t);
    siginfo_t info;
    if ((int)arg[0] != process_id)
        return forward_nonblocking(t);
    if (!user_read(&info, arg[3]))
        return -EFAULT;
    if (is_reserved_code(info.si_code) && (int)arg[1] != t->tid && (int)arg[1] > 0)
        return -EPERM;
    info.si_signo = (int)arg[2];
    return send_to_thread(t, (int)arg[1], &info);
}

long shim_pidfd_send_signal(struct thread *t) {
    const long *arg = get_syscall_args(t);
    if ((int)arg[0] != SELF_THREAD_PIDFD || (unsigned)arg[3] > SIGNAL_THREAD_FLAG)
        return send_and_route(t, arg, false);
    long error = SYS(pidfd_send_signal, arg[0], 0, NULL, arg[3]); // fails if the kernel lacks the feature
    if (error)
        return error;
    if (!arg[2])
        return kill_thread(t, t->tid, (int)arg[1]);
    siginfo_t info;
    if (!user_read(&info, arg[2]))
        return -EFAULT;
    return info.si_signo == (int)arg[1] ? send_to_thread(t, t->tid, &info) : -EINVAL;
}
