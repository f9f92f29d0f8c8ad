// Emulates Syscall User Dispatch for the program's threads, since goro uses the kernel's for itself.
#pragma once

#include "syscall_shims/core/handler.h"

// Set once any thread has enabled it.
extern _Atomic bool user_dispatch_is_in_use;

syscall_handler shim_set_user_dispatch; // prctl(PR_SET_SYSCALL_USER_DISPATCH)

bool user_dispatch_is_enabled(const struct thread *t);

// Returns true if the current syscall must not run, and has then raised SIGSYS.
bool user_dispatch_intercept_syscall(struct thread *t);
