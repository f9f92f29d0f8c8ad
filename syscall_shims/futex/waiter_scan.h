// Finds the threads that wait in goro's futex queues, other than for a priority-inheritance futex. Each
// function visits every thread.
#pragma once

#include "syscall_shims/core/handler.h"

enum waiter_selection {
    ALL_WAITERS,
    STALE_WAITERS, // at least those for which futex_is_wait_stale is true
};

// Makes the selected waiters check their condition again. Returns whether any was parked.
bool futex_unpark_waiters(struct m *self, enum waiter_selection selection);

// Whether some waiter is parked or queued to run, as opposed to blocked in the kernel.
bool futex_has_waiter_outside_kernel(void);

// For the running thread, in a wait on one futex: whether it has been requeued or uses an inline syscall
// instruction, or the word no longer has the expected value.
bool futex_is_wait_stale(struct thread *t);
