// Futexes that a vfork child shares with its parent's threads. The child's operations go to the kernel.
//
// The threads' wake-ups reach the child because they are repeated in the kernel while it runs. The child's
// wake-ups find no waiter, so goro instead wakes each waiter whose futex word has changed: when the child
// releases the address space, and periodically until then. libc wakes only after it has changed the word.
// Other code need not, so its calls to syscall() reach goro's queues directly, and a waiter with an inline
// syscall instruction is woken spuriously.
#pragma once

#include "syscall_shims/core/thread.h"

// Call before and after a clone with CLONE_VM and CLONE_VFORK.
void vfork_futex_begin(void);
void vfork_futex_end(struct m *self);

// Called by sysmon. Returns the time of the next call, or NO_DEADLINE.
int64_t vfork_futex_poll(struct m *sysmon);

// Whether a wake-up may have missed goro's queues, so that a waiter whose word has changed must return.
bool vfork_futex_may_have_lost_wakeup(void);

// For a futex call that is about to reach the kernel, from code that is not running as a G. If that is a
// wake-up by a vfork child, applies it to goro's queues and returns the number of waiters woken. Otherwise
// returns 0.
int vfork_futex_wake_from_child(const long arg[6]);
