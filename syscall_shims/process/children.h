// Keeps a thread locked to its M while it has child processes, because the kernel sends a child its
// parent-death signal when the kernel thread that created it exits.
#pragma once

#include "syscall_shims/core/thread.h"

// Call before `t` creates a process. Returns 0, or SHIM_RESTART if the thread must first migrate.
long children_prepare_fork(struct thread *t);

// Replaces `old_pid` with `new_pid`, where 0 is an unused entry. Unlocks the thread if no child remains.
void children_replace_pid(struct thread *t, int old_pid, int new_pid);
