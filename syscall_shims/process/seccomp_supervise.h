// Syscalls that the program's seccomp filter passes to a supervisor: a listener or a tracer.
//
// The kernel runs such a call as soon as the supervisor lets it continue, which must not bypass goro's state.
// So the thread is locked, and its call takes one of three routes:
//
// - The handler runs, and the supervisor decides the syscall that the handler makes. This is the default.
// - If the handler would answer by itself and the kernel's answer is as good, the call is forwarded.
// - A signal call or the creation of a thread is first made with an invalid argument. If the supervisor lets
//   that continue, it fails with EINVAL and has no effect, and then the handler runs.
#pragma once

#include "syscall_shims/core/thread.h"

// Returns true, and sets `*result`, if the handler of the current syscall must not run.
bool seccomp_supervise_syscall(struct thread *t, long *result);
