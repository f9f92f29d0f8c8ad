#include "syscall_shims/process/seccomp_enforce.h"

#include <sys/prctl.h>

#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/process/seccomp_supervise.h"
#include "syscall_shims/seccomp/filter.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/seccomp/m_start.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/threads/clone_exit.h"

enum { MAX_SECCOMP_ERRNO = 4095 };

// Failure is fatal, because the thread must not run without a filter that the program installed.
static long install_missing_filters(struct thread *t, const struct seccomp_filter *target_filter) {
    struct m *m = thread_get_m(t);
    long result = migrate_to_locked_m(t);
    if (result == SHIM_RESTART)
        return result;
    if (!m_get_shim_state(m)->filter)
        SYS(prctl, PR_SET_NO_NEW_PRIVS, 1);
    while (!result && seccomp_get_m_filter(m) != target_filter) {
        const struct seccomp_filter *next = target_filter;
        while (next->previous != seccomp_get_m_filter(m))
            next = next->previous;
        result = seccomp_install_on_m(m, next);
    }
    if (result)
        fatal("installing the seccomp filter of thread %d failed with errno %ld", t->tid, -result);
    migrate_finish(t, LOCK_SECCOMP);
    return 0;
}

static long apply_action(struct thread *t, uint32_t action) {
    siginfo_t info = make_sigsys_info(t, SIGSYS_FROM_SECCOMP);
    info.si_errno = (int)(action & SECCOMP_RET_DATA);
    struct syscall_args args = copy_syscall_args(t);
    long *arg = args.values;
    m_start_bypass_prefix(get_syscall_number(t), arg);
    switch (action & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ERRNO:
        return -MIN(info.si_errno, MAX_SECCOMP_ERRNO);
    case SECCOMP_RET_TRAP:
        signal_force(t, &info);
        return SHIM_NO_RESULT;
    case SECCOMP_RET_KILL_THREAD:
        if (threads_get_live_count() > 1)
            return thread_exit(t, 0);
        break;
    default:
        break;
    }
    // Let the kernel kill the process, unless the filter's action depends on the instruction pointer.
    if (!seccomp_allows_on_m(thread_get_m(t), get_syscall_number(t), arg))
        sys_call_unguarded(get_syscall_number(t), arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
    signal_terminate_process(&info);
}

bool seccomp_intercept_syscall(struct thread *t, long *result) {
    const struct seccomp_filter *filter = seccomp_get_thread_filter(t);
    if (!filter)
        return false;
    *result = seccomp_get_m_filter(thread_get_m(t)) == filter ? 0 : install_missing_filters(t, filter);
    if (*result)
        return true;
    uint32_t action = seccomp_filter_evaluate(filter, get_syscall_number(t), get_syscall_args(t),
                                              frame_get_pc(thread_get_frame(t)));
    seccomp_set_supervised_call(thread_get_m(t), NO_SUPERVISED_CALL);
    if (seccomp_action_allows(action))
        return false;
    if (seccomp_action_is_supervised(action))
        return seccomp_supervise_syscall(t, result);
    *result = apply_action(t, action);
    return true;
}
