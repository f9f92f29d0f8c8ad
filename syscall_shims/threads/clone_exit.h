// Thread creation and exit.
#pragma once

#include "syscall_shims/core/handler.h"

// The decoded arguments of clone or clone3.
struct clone_request {
    uint64_t flags;
    uintptr_t stack_top; // 0 keeps the caller's stack pointer
    uintptr_t tls;
    uint32_t *parent_tid, *child_tid, *pidfd;
};

// Creates a thread. Returns its tid, a negative errno or SHIM_RESTART.
long thread_clone(struct thread *t, const struct clone_request *request);

syscall_handler shim_exit, shim_set_tid_address;

// Terminates the running thread `t`. `status` is the process's exit status if no thread remains.
long thread_exit(struct thread *t, int status);
