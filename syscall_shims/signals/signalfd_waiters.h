// Wakes the threads that may be waiting on a signalfd when a signal enters goro's buffer, which the kernel
// does not report to a signalfd.
//
// A thread that parks on a signalfd stays in a list until it exits. One that waits in the kernel is found
// through its M.
#pragma once

#include "syscall_shims/core/thread.h"

// Call before the running thread parks on a signalfd. The first call makes that park return at once, since a
// signal may have been buffered after the thread's check.
void signalfd_waiters_add(struct thread *t);

// For a thread that exits. Requires its lock.
void signalfd_waiters_remove(struct thread *t);

void signalfd_waiters_wake(struct m *self);
