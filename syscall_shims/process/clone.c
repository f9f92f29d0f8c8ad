#include "syscall_shims/process/clone.h"

#include <linux/sched.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/process/fork.h"
#include "syscall_shims/threads/clone_exit.h"

#define VFORK_THREAD_POLL_INTERVAL MILLISECOND

static long read_clone3_args(const long *arg, struct clone_args *clone3_args) {
    size_t size = (size_t)arg[1];
    if (size < CLONE_ARGS_SIZE_VER0 || size > PAGE_BYTES)
        return size > PAGE_BYTES ? -E2BIG : -EINVAL;
    clone3_args->set_tid = clone3_args->set_tid_size = clone3_args->cgroup = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < sizeof *clone3_args / sizeof(uint64_t); i++)
        if (i < size / sizeof(uint64_t) &&
            !user_load64((const uint64_t *)arg[0] + i, (uint64_t *)clone3_args + i))
            return -EFAULT;
    for (size_t i = sizeof *clone3_args; i < size; i++) {
        char byte;
        if (!user_read(&byte, arg[0] + (long)i))
            return -EFAULT;
        if (byte)
            return -E2BIG;
    }
    if (clone3_args->flags & CLONE_THREAD &&
        (clone3_args->exit_signal || clone3_args->set_tid_size || clone3_args->flags & CSIGNAL))
        return -EINVAL;
    return !clone3_args->stack == !clone3_args->stack_size ? 0 : -EINVAL;
}

// Signals do not interrupt this wait. It polls, so that thread exit need not check for a suspended parent.
static long wait_for_vfork_thread(struct thread *t) {
    int tid = t->wait.vfork.child_tid;
    if (thread_exists(tid))
        return thread_park_until(t, wait_for_vfork_thread, clock_now() + VFORK_THREAD_POLL_INTERVAL);
    if (t->wait.vfork.shared_slot)
        *t->wait.vfork.shared_slot = t;
    return tid;
}

static COLD long clone_vfork_thread(struct thread *t, struct clone_request *request) {
    request->flags &= ~(uint64_t)CLONE_VFORK;
    context_save_control(&t->g.context);
    t->wait.vfork.shared_slot = request->flags & CLONE_SETTLS ? NULL : thread_find_tls_slot(t);
    long tid = thread_clone(t, request);
    t->wait.vfork.child_tid = (int)tid;
    return tid > 0 ? wait_for_vfork_thread(t) : tid;
}

long shim_clone(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct clone_args clone3_args;
    struct clone_request request = {.flags = SIGCHLD};
    if (get_syscall_number(t) == __NR_clone3) {
        long error = read_clone3_args(arg, &clone3_args);
        if (error)
            return error;
        request = (struct clone_request){clone3_args.flags,
                                         clone3_args.stack + clone3_args.stack_size,
                                         clone3_args.tls,
                                         (uint32_t *)clone3_args.parent_tid,
                                         (uint32_t *)clone3_args.child_tid,
                                         (uint32_t *)clone3_args.pidfd};
    } else if (get_syscall_number(t) == __NR_clone) {
        request = (struct clone_request){(uint32_t)arg[0],   (uintptr_t)arg[1],  (uintptr_t)arg[4],
                                         (uint32_t *)arg[2], (uint32_t *)arg[3], (uint32_t *)arg[2]};
    } else if (get_syscall_number(t) == __NR_vfork) {
        request.flags |= CLONE_VM | CLONE_VFORK;
    }
    if (unlikely(!(request.flags & CLONE_THREAD)))
        return process_clone(t, &request, &clone3_args);
    return unlikely(request.flags & CLONE_VFORK) ? clone_vfork_thread(t, &request)
                                                 : thread_clone(t, &request);
}
