#include "syscall_shims/signals/alt_stack.h"

#include "syscall_shims/core/user_memory.h"

enum { MIN_SIGNAL_STACK_BYTES = 2048 };

stack_t alt_stack_get(const struct thread *t) {
    const struct thread_extra *extra = t->extra;
    return extra && extra->signal_stack.ss_size ? extra->signal_stack : (stack_t){.ss_flags = SS_DISABLE};
}

bool alt_stack_is_active(stack_t stack, uintptr_t sp) {
    return !(stack.ss_flags & AUTODISARM) && signal_stack_contains(stack, sp);
}

long alt_stack_set(struct thread *t, stack_t stack, uintptr_t sp) {
    int mode = stack.ss_flags & ~AUTODISARM;
    if (alt_stack_is_active(alt_stack_get(t), sp))
        return -EPERM;
    if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode == SS_DISABLE && !t->extra)
        return 0;
    if ((mode != SS_DISABLE && stack.ss_size < MIN_SIGNAL_STACK_BYTES) || !thread_ensure_extra(t))
        return -ENOMEM;
    t->extra->signal_stack = mode == SS_DISABLE ? (stack_t){0} : stack;
    return 0;
}

long shim_sigaltstack(struct thread *t) {
    const long *arg = get_syscall_args(t);
    uintptr_t sp = frame_get_sp(thread_get_frame(t));
    stack_t old = alt_stack_get(t);
    stack_t new;
    if (old.ss_size)
        old.ss_flags = (old.ss_flags & AUTODISARM) | (alt_stack_is_active(old, sp) ? SS_ONSTACK : 0);
    if (arg[0] && !user_read(&new, arg[0]))
        return -EFAULT;
    long error = arg[0] ? alt_stack_set(t, new, sp) : 0;
    return !error && arg[1] && !user_write(arg[1], &old) ? -EFAULT : error;
}
