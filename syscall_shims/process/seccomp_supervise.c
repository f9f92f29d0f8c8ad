#include "syscall_shims/process/seccomp_supervise.h"

#include <linux/futex.h>
#include <sched.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/futex/futex2.h"
#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/seccomp/m_start.h"

enum { INVALID_SIZE = 16 }; // for a signal set and for the arguments of clone3

static long forward_to_supervisor(struct thread *t, struct syscall_args args) {
    long number = get_syscall_number(t);
    m_start_bypass_prefix(number, args.values);
    seccomp_set_supervised_call(thread_get_m(t), number);
    long result = forward_syscall(t, CALL_BLOCKS, number, args.values);
    seccomp_set_supervised_call(thread_get_m(t), NO_SUPERVISED_CALL);
    return result;
}

// Returns -EINVAL if the handler must run, and otherwise the supervisor's result.
static long forward_with_invalid_argument(struct thread *t, unsigned index, long value) {
    struct syscall_args args = copy_syscall_args(t);
    args.values[index] = value;
    uint32_t action = seccomp_filter_evaluate(seccomp_get_thread_filter(t), get_syscall_number(t),
                                              args.values, frame_get_pc(thread_get_frame(t)));
    return seccomp_action_is_supervised(action) ? forward_to_supervisor(t, args) : -EINVAL;
}

// The word of such a futex holds a tid that the kernel does not know.
static bool is_priority_inheritance_command(int operation) {
    int command = operation & FUTEX_CMD_MASK;
    return command > FUTEX_WAKE_OP && command != FUTEX_WAIT_BITSET && command != FUTEX_WAKE_BITSET;
}

bool seccomp_supervise_syscall(struct thread *t, long *result) {
    *result = migrate_to_locked_m(t);
    if (*result)
        return true;
    migrate_finish(t, LOCK_SECCOMP);
    struct m *m = thread_get_m(t);
    long number = get_syscall_number(t);
    switch (number) {
    case __NR_futex:
        if (is_priority_inheritance_command((int)get_syscall_args(t)[1]))
            return false;
        __attribute__((fallthrough));
    case __NR_futex_waitv:
    case FUTEX2_WAKE_SYSCALL:
    case FUTEX2_WAIT_SYSCALL:
    case FUTEX2_REQUEUE_SYSCALL:
        kernel_mode_enter(t, KERNEL_MODE_SUPERVISED_FUTEX);
        __attribute__((fallthrough));
    case __NR_getpid:
    case __NR_gettid:
    case __NR_pause:
    case __NR_sched_yield:
        *result = forward_to_supervisor(t, copy_syscall_args(t));
        if (number == __NR_gettid && *result == m_get_tid(m))
            *result = t->tid;
        return true;
    case __NR_rt_sigaction:
        if (get_syscall_args(t)[1])
            break;
        __attribute__((fallthrough));
    case __NR_rt_sigprocmask:
    case __NR_rt_sigtimedwait:
        *result = forward_with_invalid_argument(t, 3, INVALID_SIZE);
        // Such a thread waits for signals in the kernel.
        if (number == __NR_rt_sigtimedwait && t->extra && t->extra->mirrors_mask)
            seccomp_set_supervised_call(m, number);
        return *result != -EINVAL;
    case __NR_rt_sigpending:
    case __NR_rt_sigsuspend:
        *result = forward_with_invalid_argument(t, 1, INVALID_SIZE);
        return *result != -EINVAL;
    case __NR_clone:
    case __NR_clone3: {
        uint64_t flags = (uint64_t)get_syscall_args(t)[0];
        if ((number == __NR_clone3 && !user_load64((const void *)flags, &flags)) || !(flags & CLONE_THREAD))
            break;
        *result = number == __NR_clone3 ? forward_with_invalid_argument(t, 1, INVALID_SIZE)
                                        : forward_with_invalid_argument(t, 0, (long)flags & ~CLONE_SIGHAND);
        return *result != -EINVAL;
    }
    case __NR_tgkill:
    case __NR_rt_tgsigqueueinfo:
        if ((int)get_syscall_args(t)[0] == process_id) // the supervisor would see the handler's IPI instead
            return false;
        break;
    default:
        break;
    }
    seccomp_set_supervised_call(m, number);
    return false;
}
