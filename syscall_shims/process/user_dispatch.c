#include "syscall_shims/process/user_dispatch.h"

#include <sys/prctl.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"

enum { DISPATCH_INCLUSIVE_ON = 2 }; // Linux 6.17: dispatches the syscalls inside the range

PER_PROCESS _Atomic bool user_dispatch_is_in_use;

// Applies the checks of the kernel's task_set_syscall_user_dispatch.
static long validate_arguments(const long arg[6]) {
    uintptr_t start = (uintptr_t)arg[2];
    uintptr_t length = (uintptr_t)arg[3];
    if (arg[1] == PR_SYS_DISPATCH_OFF)
        return start || length || arg[4] ? -EINVAL : 0;
    if (arg[1] != PR_SYS_DISPATCH_ON && arg[1] != DISPATCH_INCLUSIVE_ON)
        return -EINVAL;
    if ((start || arg[1] == DISPATCH_INCLUSIVE_ON) && start + length <= start)
        return -EINVAL;
    return arg[4] < 0 ? -EFAULT : 0;
}

long shim_set_user_dispatch(struct thread *t) {
    const long *arg = get_syscall_args(t);
    long error = validate_arguments(arg);
    if (error)
        return error;
    struct thread_extra *extra = thread_ensure_extra(t);
    if (!extra)
        return -ENOMEM;
    struct user_dispatch *setting = &extra->user_dispatch;
    *setting = (struct user_dispatch){arg[1] != PR_SYS_DISPATCH_OFF, (uintptr_t)arg[2], (uintptr_t)arg[3],
                                      (uintptr_t)arg[4]};
    if (arg[1] == DISPATCH_INCLUSIVE_ON) {
        setting->allowed_start += setting->allowed_length;
        setting->allowed_length = -setting->allowed_length;
    }
    if (setting->is_enabled)
        user_dispatch_is_in_use = true;
    return 0;
}

bool user_dispatch_is_enabled(const struct thread *t) {
    const struct thread_extra *extra = t->extra;
    return extra && extra->user_dispatch.is_enabled;
}

bool user_dispatch_intercept_syscall(struct thread *t) {
    if (!user_dispatch_is_enabled(t))
        return false;
    const struct user_dispatch *setting = &t->extra->user_dispatch;
    uintptr_t pc = frame_get_pc(thread_get_frame(t));
    if (pc - setting->allowed_start < setting->allowed_length)
        return false;
    char selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    if (setting->selector && !user_read(&selector, setting->selector))
        signal_terminate_process(&(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
    if (selector == SYSCALL_DISPATCH_FILTER_ALLOW)
        return false;
    siginfo_t info = make_sigsys_info(t, SIGSYS_FROM_DISPATCH);
    if (selector != SYSCALL_DISPATCH_FILTER_BLOCK)
        signal_terminate_process(&info);
    signal_force(t, &info);
    return true;
}
