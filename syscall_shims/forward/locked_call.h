// Migrates a thread to a locked M, for syscalls that change state which the kernel keeps per kernel thread.
// The state then stays with that thread and affects no other.
#pragma once

#include "syscall_shims/core/handler.h"

// Adds LOCK_TRYING to the thread's lock reasons. Returns 0 if it is running on its locked M, which then has
// no P; SHIM_RESTART if it has yet to migrate; or -EAGAIN if no M can be started.
long migrate_to_locked_m(struct thread *t);

// Replaces LOCK_TRYING with `reasons`, which may be 0.
void migrate_finish(struct thread *t, uint32_t reasons);

// For a syscall that depends on the calling kernel thread's identity, as fork and exec do. Returns true if
// the thread must first migrate: a locked thread to its M, or the main thread to the first M. Otherwise the
// caller calls migrate_finish after the syscall.
bool migrate_if_identity_differs(struct thread *t);

// Migrates, makes the program's syscall with `arg`, and locks the thread for `reasons` if it succeeds.
long forward_on_locked_m(struct thread *t, uint32_t reasons, const long arg[6]);

// Calls migrate_finish with `reasons`, or with none if `result` is an error. Returns `result`.
long migrate_finish_if_succeeded(struct thread *t, uint32_t reasons, long result);

// Forwards a syscall that has no table row, and locks the thread if it succeeds.
syscall_handler forward_and_lock;
