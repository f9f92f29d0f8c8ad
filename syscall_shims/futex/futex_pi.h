// Priority-inheritance futexes, whose word holds the owner's tid. The kernel does not know those tids, so
// goro implements the locking protocol even in the kernel-thread mode. priority_boost.h implements the
// inheritance.
#pragma once

#include "syscall_shims/futex/futex.h"

long futex_pi_run_command(struct thread *t, int command, struct futex futex, struct futex second);

// Transfers a lock whose word has FUTEX_OWNER_DIED set to its first waiter.
void futex_pi_handle_owner_death(struct thread *t, struct futex futex);
