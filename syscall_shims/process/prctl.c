#include "syscall_shims/process/prctl.h"

#include <sys/prctl.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/first_m_call.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/process/credentials.h"
#include "syscall_shims/process/seccomp.h"
#include "syscall_shims/process/user_dispatch.h"
#include "syscall_shims/threads/name.h"
#include "syscall_shims/threads/thread_groups.h"
#include "syscall_shims/threads/tid.h"
#include "syscall_shims/threads/timer_slack.h"

// Newer than the oldest headers that goro builds with.
enum {
    PRCTL_SET_MDWE = 65,
    PRCTL_GET_MDWE,
    PRCTL_SET_MEMORY_MERGE,
    PRCTL_GET_MEMORY_MERGE,
    PRCTL_TIMER_CREATE_RESTORE_IDS = 77,
    PRCTL_FUTEX_HASH,
    PRCTL_GET_AUXV = 0x41555856,
    PRCTL_SET_VMA = 0x53564d41,
};

// The kernel keeps a core scheduling cookie per kernel thread. SHARE_FROM sets the caller's from the
// target's, SHARE_TO the target's from the caller's, and the wider scopes cover every M.
static long control_core_scheduling(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    long command = args.values[1];
    long *tid = &args.values[2];
    if (command == PR_SCHED_CORE_SHARE_FROM) {
        tid_translate(tid);
        return forward_on_locked_m(t, LOCK_OTHER_STATE, args.values);
    }
    if (command == PR_SCHED_CORE_GET || args.values[3] != PR_SCHED_CORE_SCOPE_THREAD)
        return forward_with_translated_tid(t, 2);
    long error = tid_lock_and_translate(t, tid, LOCK_OTHER_STATE);
    return error ? error : sys_call_array(__NR_prctl, args.values);
}

static long set_no_new_privs(struct thread *t) {
    if (SYS(prctl, PR_GET_NO_NEW_PRIVS) == 1)
        return migrate_finish_if_succeeded(t, 0, forward_nonblocking(t));
    long result = credentials_change(t, LOCK_NO_NEW_PRIVS, get_syscall_args(t));
    if (!result)
        thread_groups_update(t, t->tid);
    return result;
}

long shim_prctl(struct thread *t) {
    const long *arg = get_syscall_args(t);
    switch ((int)arg[0]) {
    case PR_SET_NAME:
        return thread_name_set_from_user(t, arg[1]);
    case PR_GET_NAME:
        return thread_name_copy_to_user(t, arg[1]);
    case PR_GET_TID_ADDRESS:
        return user_write(arg[1], &t->clear_tid) ? 0 : -EFAULT;
    case PR_SET_SYSCALL_USER_DISPATCH:
        return shim_set_user_dispatch(t);
    case PR_SET_SECCOMP:
        return shim_seccomp(t);
    case PR_SET_PDEATHSIG:
    case PR_GET_PDEATHSIG:
        if (t == threads.main)
            return forward_on_first_m(t, __NR_prctl, arg);
        if ((int)arg[0] == PR_SET_PDEATHSIG)
            return forward_on_locked_m(t, LOCK_OBSERVED, arg);
        if (thread_is_on_locked_m(t))
            return forward_nonblocking(t);
        return user_store32((uint32_t *)arg[1], 0) ? 0 : -EFAULT;
    case PR_TASK_PERF_EVENTS_DISABLE:
    case PR_TASK_PERF_EVENTS_ENABLE:
        return forward_on_locked_m(t, LOCK_OBSERVED, arg);
    case PR_SCHED_CORE:
        return control_core_scheduling(t);
    case PR_SET_PTRACER:
        return forward_with_translated_tid(t, 1);
    case PR_SET_NO_NEW_PRIVS:
        return set_no_new_privs(t);
    case PR_SET_TSC:
        clock_disable_vdso();
        return forward_and_lock(t);
    case PR_SET_TIMERSLACK:
        return shim_set_timer_slack(t);
    case PR_GET_TIMERSLACK:
        return shim_get_timer_slack(t);
    case PR_CAP_AMBIENT:
        return arg[1] == PR_CAP_AMBIENT_IS_SET ? forward_nonblocking(t)
                                               : credentials_change(t, LOCK_CREDENTIALS, arg);
    case PR_SET_KEEPCAPS:
    case PR_CAPBSET_DROP:
    case PR_SET_SECUREBITS:
        return credentials_change(t, LOCK_CREDENTIALS, arg);

    // These read state, or change state of the whole process.
    case PR_GET_DUMPABLE:
    case PR_SET_DUMPABLE:
    case PR_GET_KEEPCAPS:
    case PR_GET_TIMING:
    case PR_SET_TIMING:
    case PR_GET_SECCOMP:
    case PR_CAPBSET_READ:
    case PR_GET_TSC:
    case PR_GET_SECUREBITS:
    case PR_MCE_KILL_GET:
    case PR_SET_CHILD_SUBREAPER:
    case PR_GET_CHILD_SUBREAPER:
    case PR_GET_NO_NEW_PRIVS:
    case PR_GET_THP_DISABLE:
    case PR_GET_SPECULATION_CTRL:
    case PR_GET_IO_FLUSHER:
    case PRCTL_SET_MDWE:
    case PRCTL_GET_MDWE:
    case PRCTL_GET_MEMORY_MERGE:
    case PRCTL_TIMER_CREATE_RESTORE_IDS:
    case PRCTL_GET_AUXV:
        return forward_nonblocking(t);

    // These change the address space, and wait for its lock.
    case PR_SET_MM:
    case PR_SET_THP_DISABLE:
    case PRCTL_SET_MEMORY_MERGE:
    case PRCTL_FUTEX_HASH:
    case PRCTL_SET_VMA:
        return forward_may_block(t);

    // PR_MCE_KILL, PR_SET_SPECULATION_CTRL, PR_SET_IO_FLUSHER and any unknown option.
    default:
        return forward_and_lock(t);
    }
}

long shim_arch_prctl(struct thread *t) {
    if (arch_prctl_sets_thread_pointer((int)get_syscall_args(t)[0]))
        threads_note_foreign_tls();
    return arch_prctl_is_context_safe((int)get_syscall_args(t)[0]) ? forward_nonblocking(t)
                                                                   : forward_and_lock(t);
}
