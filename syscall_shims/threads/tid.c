#include "syscall_shims/threads/tid.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/perf_event.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/create.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/signals/mask.h"

// Libraries that detect a fork call this on every operation. A child process does not enter the shims.
long shim_getpid(struct thread *t) {
    (void)t;
    return process_id;
}

long shim_gettid(struct thread *t) {
    return t->tid;
}

// The tid of an exited thread is left unchanged. It exceeds PID_MAX_LIMIT, so the kernel returns ESRCH.
void tid_translate(long *tid) {
    struct thread *target = tid_is_virtual((int)*tid) ? thread_lock_by_tid((int)*tid) : NULL;
    if (target) {
        *tid = thread_get_kernel_tid(target);
        lock_release(&target->lock);
    }
}

long tid_lock_and_translate(struct thread *t, long *tid, uint32_t reasons) {
    struct thread *target = thread_lock_by_tid((int)*tid ? (int)*tid : t->tid);
    if (!target)
        return 0;
    const struct m *locked_m = g_lock_to_m(thread_get_m(t), &target->g, reasons);
    if (locked_m)
        *tid = m_get_tid(locked_m);
    lock_release(&target->lock);
    return locked_m ? 0 : -EAGAIN;
}

long forward_with_translated_tid(struct thread *t, size_t index) {
    struct syscall_args args = copy_syscall_args(t);
    tid_translate(&args.values[index]);
    return forward_syscall(t, CALL_MAY_BLOCK, get_syscall_number(t), args.values);
}

long shim_translate_pid_arg(struct thread *t) {
    return forward_with_translated_tid(t, 0);
}

long shim_kcmp(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    tid_translate(&args.values[0]);
    tid_translate(&args.values[1]);
    return sys_call_array(__NR_kcmp, args.values);
}

long shim_capget(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct __user_cap_header_struct header;
    if (!user_read(&header, arg[0]) || !tid_is_virtual(header.pid))
        return forward_nonblocking(t);
    long tid = header.pid;
    tid_translate(&tid);
    header.pid = (int)tid;
    long result = SYS(capget, &header, arg[1]);
    user_store32((uint32_t *)arg[0], header.version);
    return result;
}

enum { PIDFD_FLAG_THREAD = O_EXCL };

long tid_open_pidfd(struct thread *t, int kernel_tid) {
    return forward_and_record_fd(t, CALL_UNINTERRUPTIBLE, __NR_pidfd_open,
                                 (const long[6]){kernel_tid, PIDFD_FLAG_THREAD}, NULL);
}

long shim_pidfd_open(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    long error = args.values[1] & PIDFD_FLAG_THREAD && (int)args.values[0]
                     ? tid_lock_and_translate(t, &args.values[0], LOCK_OBSERVED)
                     : 0;
    if (!error && args.values[1] & PIDFD_FLAG_THREAD)
        signal_start_mirroring_by_tid(t, (int)get_syscall_args(t)[0]);
    tid_translate(&args.values[0]);
    return error ? error : forward_and_record_fd(t, CALL_MAY_BLOCK, __NR_pidfd_open, args.values, NULL);
}

long shim_perf_event_open(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    struct perf_event_attr attributes = {0};
    user_copy(&attributes, (const void *)args.values[0], PERF_ATTR_SIZE_VER0);
    long error = 0;
    if (!(args.values[4] & (long)PERF_FLAG_PID_CGROUP))
        error =
            tid_lock_and_translate(t, &args.values[1], attributes.inherit ? LOCK_OTHER_STATE : LOCK_OBSERVED);
    if (!error && t->g.locked_m && !thread_is_on_locked_m(t))
        error = SHIM_RESTART;
    return error ? error : forward_and_record_fd(t, CALL_MAY_BLOCK, __NR_perf_event_open, args.values, NULL);
}
