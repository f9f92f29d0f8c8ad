// Robust futexes, and the locks in shared memory for which the kernel must know the owner.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_set_robust_list, shim_get_robust_list;

// Sets FUTEX_OWNER_DIED in each lock that the exiting thread holds, and wakes one waiter of each.
void robust_release_all(struct thread *t);

// Call before a thread uses a process-shared lock. Locks the thread to an M, whose tid it must store in such
// locks. The main thread is exempt: its tid and its robust list are those of the first M.
long robust_enable_shared_mutexes(struct thread *t);
