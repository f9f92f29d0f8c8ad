// Assigns threads to scheduling groups by their affinity, priority, memory policy and no_new_privs.
//
// A thread that has none of the LOCK_GROUP_STATE reasons has exactly the state of its group. A change adds a
// reason, and all of them are removed together when the thread's M has the state of some group.
#pragma once

#include "syscall_shims/core/thread.h"

// Call with no lock held, after `t` has changed the state of the thread `tid`. Unlocks that thread into a
// group with its state, if there is one. If it is `t` itself, running on its locked M, and another locked
// thread has the same state, creates a group for both.
void thread_groups_update(struct thread *t, int tid);

// For a thread that is running on its locked M and is about to create a thread: unlocks it into a group with
// its state, which is created if necessary. It stays locked if its state cannot be shared.
void thread_groups_prepare_clone(struct thread *t);
