// The syscalls that create file descriptors.
#pragma once

#include "syscall_shims/core/handler.h"
#include "syscall_shims/fd/fd_table.h"

syscall_handler shim_create_fd; // any syscall whose result is a new descriptor
syscall_handler shim_socket, shim_socketpair, shim_pipe, shim_signalfd;

// Forwards a syscall that returns a descriptor, and records that. See fd_table_record_open for `prototype`.
long forward_and_record_fd(struct thread *t, enum call_flags flags, long number, const long arg[6],
                           const struct fd_entry *prototype);
