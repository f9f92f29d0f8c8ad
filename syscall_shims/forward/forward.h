// Forwards syscalls to the kernel, with hand-off, and restarts those that an internal signal interrupts.
#pragma once

#include "syscall_shims/core/handler.h"

// Makes a syscall that may block, with hand-off. Returns -EINTR, SHIM_RESTARTABLE or SHIM_RESTART if the
// thread must handle a signal. An attempt that an internal signal interrupts is repeated, with what remains
// of its timeout.
long forward_syscall(struct thread *t, enum call_flags flags, long number, const long arg[6]);

// Makes one attempt. Returns false if an internal signal interrupted it, so that the caller must repeat it.
bool forward_syscall_once(struct thread *t, enum call_flags flags, long number, const long arg[6],
                          long *result);

// Whether the latest call may have been interrupted by a signal that is not the thread's.
bool forward_may_be_interrupted(const struct thread *t);

// For a call that has had a partial result: whether a signal did reach its M, and the thread has no handler
// due.
bool forward_was_interrupted_internally(struct thread *t);

// These forward the program's syscall unchanged.
syscall_handler forward_nonblocking; // never sleeps
syscall_handler forward_may_block;   // usually returns at once
syscall_handler forward_ipc;         // the same, but may wait for another process
syscall_handler forward_blocking;    // usually sleeps
