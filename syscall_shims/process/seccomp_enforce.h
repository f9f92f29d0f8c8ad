// Applies a thread's seccomp filters to a syscall before its handler runs.
#pragma once

#include "syscall_shims/core/thread.h"

// Returns true, and sets `*result`, if the handler of the current syscall must not run.
bool seccomp_intercept_syscall(struct thread *t, long *result);
