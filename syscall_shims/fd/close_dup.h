// The syscalls that close and duplicate file descriptors.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_close;
syscall_handler shim_dup;  // also fcntl's F_DUPFD and F_DUPFD_CLOEXEC
syscall_handler shim_dup2; // also dup3

// Implements close_range. The caller has unshared the descriptor table if CLOSE_RANGE_UNSHARE is set.
long fd_close_range(struct thread *t);
