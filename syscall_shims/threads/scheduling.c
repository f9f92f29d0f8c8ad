#include "syscall_shims/threads/scheduling.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>

#include "syscall_shims/core/scheduling_state.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/threads/thread_groups.h"

// Returns the argument that holds the tid, or NULL if the syscall targets a process group or a user.
static long *find_tid_argument(long number, struct syscall_args *args) {
    if (number == __NR_getpriority || number == __NR_setpriority)
        return (int)args->values[0] == PRIO_PROCESS ? &args->values[1] : NULL;
    if (number == __NR_ioprio_get || number == __NR_ioprio_set)
        return (int)args->values[0] == IOPRIO_TARGET_THREAD ? &args->values[1] : NULL;
    return &args->values[0];
}

static struct thread *lock_target(const struct thread *t, const long *tid) {
    return tid ? thread_lock_by_tid((int)*tid ? (int)*tid : t->tid) : NULL;
}

long shim_get_scheduling(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    long *tid = find_tid_argument(get_syscall_number(t), &args);
    struct thread *target = lock_target(t, tid);
    if (!target)
        return forward_nonblocking(t);
    *tid = thread_get_kernel_tid(target);
    long result = sys_call_array(get_syscall_number(t), args.values);
    lock_release(&target->lock);
    return result;
}

// Detects the common requests for the state that `tid` already has. Others are detected after the syscall.
static bool is_no_op(long number, const long *arg, int tid) {
    enum { NICE_BIAS = 20 };
    char current[AFFINITY_BYTES] = {0};
    char requested[AFFINITY_BYTES] = {0};
    uint32_t priority;
    switch (number) {
    case __NR_sched_setaffinity:
        SYS(sched_getaffinity, tid, sizeof current, current);
        return user_copy(requested, (const void *)arg[2], MIN((unsigned)arg[1], sizeof requested)) &&
               !memcmp(requested, current, sizeof requested);
    case __NR_setpriority:
        return SYS(getpriority, PRIO_PROCESS, tid) == NICE_BIAS - (long)(int)arg[2];
    case __NR_sched_setscheduler:
    case __NR_sched_setparam:
        return (number == __NR_sched_setparam || (int)arg[1] == SCHED_OTHER) &&
               user_load32((const uint32_t *)arg[number == __NR_sched_setparam ? 1 : 2], &priority) &&
               !priority && SYS(sched_getscheduler, tid) == SCHED_OTHER;
    default:
        return false;
    }
}

long shim_set_scheduling(struct thread *t) {
    long number = get_syscall_number(t);
    uint32_t reason = number == __NR_sched_setaffinity ? LOCK_AFFINITY : LOCK_PRIORITY;
    struct syscall_args args = copy_syscall_args(t);
    long *tid = find_tid_argument(number, &args);
    struct thread *target = lock_target(t, tid);
    if (!target)
        return forward_nonblocking(t);
    if (!target->g.locked_m && is_no_op(number, args.values, thread_get_kernel_tid(target))) {
        lock_release(&target->lock);
        return 0;
    }
    // A thread changes its own state on its locked M, from which a group can be created.
    const struct m *locked_m = g_lock_to_m(thread_get_m(t), &target->g, reason);
    long result = !locked_m ? -EAGAIN : target == t && locked_m != thread_get_m(t) ? SHIM_RESTART : 0;
    int target_tid = target->tid;
    int kernel_tid = thread_get_kernel_tid(target);
    *tid = kernel_tid;
    if (!result)
        result = sys_call_array(number, args.values);
    lock_release(&target->lock);
    if (result == SHIM_RESTART)
        return result;
    if (!result && reason == LOCK_PRIORITY)
        kernel_mode_check_priority(t, kernel_tid);
    thread_groups_update(t, target_tid);
    return result;
}

HOT_PATH long shim_sched_yield(struct thread *t) {
    frame_set_result(thread_get_frame(t), 0);
    return sched_yield_g(&t->g) ? SHIM_SWITCHED : 0;
}
