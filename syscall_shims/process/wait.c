#include "syscall_shims/process/wait.h"

#include <sys/wait.h>

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/process/children.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/route.h"

// Returns the pid that the syscall reported, or 0.
static int get_reported_pid(struct thread *t, long result) {
    uint32_t pid = 0;
    if (get_syscall_number(t) == __NR_wait4)
        return (int)MAX(result, 0);
    if (!result)
        user_load32((const uint32_t *)&((const siginfo_t *)get_syscall_args(t)[2])->si_pid, &pid);
    return (int)pid;
}

static int get_options_index(const struct thread *t) {
    return get_syscall_number(t) == __NR_wait4 ? 2 : 3;
}

// The kernel drops an ignored SIGCHLD at once if the parent's kernel thread does not block it. Otherwise it
// would wake sysmon to discard the signal.
static long forward_wait(struct thread *t) {
    const uint64_t bit = SIGNAL_BIT(SIGCHLD);
    bool is_parent_m = t == threads.main ? thread_get_m(t) == m_get_first() : thread_is_on_locked_m(t);
    if (!is_parent_m || t->blocked_signals & bit || !signal_can_apply_default(t, SIGCHLD))
        return forward_blocking(t);
    uint64_t kernel_mask = signal_set_kernel_mask(SIG_UNBLOCK, bit);
    long result = forward_blocking(t);
    signal_set_kernel_mask(SIG_SETMASK, kernel_mask);
    signal_mirror_mask(t);
    return result;
}

static long wait_for_child(struct thread *t) {
    long number = get_syscall_number(t);
    struct syscall_args args = copy_syscall_args(t);
    long *options = &args.values[get_options_index(t)];
    bool is_blocking = !(*options & WNOHANG);
    bool tries_nonblocking =
        !is_blocking || (number == __NR_wait4 && sched_has_waiting_work(thread_get_m(t)));
    *options |= WNOHANG;
    long result = tries_nonblocking ? sys_call_array(number, args.values) : 0;
    if (is_blocking && !result)
        result = forward_wait(t);

    // Signals that the child sent, including SIGCHLD, are delivered before the syscall returns.
    if (result >= 0 || result == -ECHILD)
        signal_route_sync(t);
    int child = get_reported_pid(t, result);
    if (child && g_get_lock_reasons(&t->g) & LOCK_CHILDREN && SYS(kill, child, 0) == -ESRCH)
        children_replace_pid(t, child, 0);
    return result;
}

long shim_wait_child(struct thread *t) {
    if (likely(!(get_syscall_args(t)[get_options_index(t)] & __WNOTHREAD)))
        return wait_for_child(t);
    // Only the children of the calling kernel thread qualify, and a thread forks on its locked M.
    long result = migrate_to_locked_m(t);
    return result ? result : migrate_finish_if_succeeded(t, 0, wait_for_child(t));
}
