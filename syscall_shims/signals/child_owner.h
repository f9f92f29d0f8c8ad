// Records which thread forked each child, because the kernel offers SIGCHLD to that thread first.
#pragma once

#include "syscall_shims/core/thread.h"

// Call before and after a fork, on the same M. `child` is the result of the fork.
void child_owner_begin_fork(struct thread *t);
void child_owner_end_fork(struct thread *t, long child);

// Whether any thread other than the main thread has forked.
bool child_owner_has_non_main(void);

// Returns the thread that forked the process `child`, or NULL if that is unknown or has exited.
struct thread *child_owner_find(int child);
