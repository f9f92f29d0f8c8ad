// Per-thread kernel state that moves between Ms with its G: the rseq registration, and the fault, block I/O
// and context switch counters. Only a thread that uses one of them pays for it, with two syscalls per switch.
//
// The state is attached to an M after the G is switched in, and detached after the G is switched out. Another
// M may resume the G before that, and then waits for `is_attached` to clear. A thread therefore cannot exit
// while its previous M still accesses the state.
#pragma once

#include "syscall_shims/core/thread.h"

// Set once any thread has such state. The next two functions need not be called until then.
extern _Atomic bool attached_state_is_in_use;

// Call after `t` was switched in, before it runs.
void attached_state_attach(struct thread *t);

// Call after the G of `self` was switched out, or before it exits.
void attached_state_detach(struct m *self, bool is_voluntary);

// Returns the attached state of the running thread `t`, or NULL if allocation fails.
struct attached_state *attached_state_ensure(struct thread *t);

// Called on the first M at activation. Records the counters that the main thread starts with.
void attached_state_init_main(void);

// Reads the counters of `target`, which is the running thread `t` or one whose lock is held. A thread's
// counters advance from the first time that it reads them itself.
void attached_state_read_usage(struct thread *t, struct thread *target, long usage[USAGE_COUNTER_COUNT]);
