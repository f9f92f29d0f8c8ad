// Forwards a syscall on a terminal, where job control depends on the caller's signal mask.
#pragma once

#include "syscall_shims/core/thread.h"

// Like forward_syscall_once. A terminal treats a blocked SIGTTIN or SIGTTOU as ignored, so the M unblocks
// those that the thread has unblocked.
bool terminal_forward_once(struct thread *t, long number, const long arg[6], long *result);

// VMIN and VTIME, or zero in canonical mode. If `min_size` is 0 the timeout applies to the first byte, and
// otherwise to each later one.
struct terminal_read_limits {
    size_t min_size;
    int64_t timeout;
};

struct terminal_read_limits terminal_get_read_limits(int fd);
