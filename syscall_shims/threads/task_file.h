// Files to which a program writes a tid, such as cgroup.threads. The kernel applies such a write to one
// kernel thread, so the thread that it names is locked.
#pragma once

#include "syscall_shims/core/handler.h"

enum { TASK_FILE_MAX_WRITE_BYTES = 15 };

static inline bool task_file_may_be_target(struct thread *t) {
    return get_syscall_number(t) == __NR_write && (size_t)get_syscall_args(t)[2] <= TASK_FILE_MAX_WRITE_BYTES;
}

// Forwards a write to any regular file for which task_file_may_be_target is true.
syscall_handler task_file_write;
