// Forwards a syscall that may read or poll a signalfd, with the thread's blocked pending signals exported to
// the kernel for its duration.
#pragma once

#include "syscall_shims/core/thread.h"

// For a syscall that never blocks.
long forward_nonblocking_with_signals(struct thread *t, long number, const long arg[6]);

// Makes one attempt, with hand-off. Returns SHIM_CONTINUE where forward_syscall_once returns false.
long forward_once_with_signals(struct thread *t, enum call_flags flags, long number, const long arg[6]);
