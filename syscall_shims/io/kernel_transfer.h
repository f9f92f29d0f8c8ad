// Reads and writes that block in the kernel, with hand-off.
#pragma once

#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/io_request.h"
#include "syscall_shims/io/kernel_wait.h"

// Transfers the rest of `request` with blocking syscalls, and continues if goro interrupts one. Adds the
// bytes to `wait.io.bytes_done`, and returns 0 or the result that ended the transfer.
long kernel_transfer_continue(struct thread *t, const struct io_request *request,
                              const struct kernel_wait *wait);

// The same for a call that is not expected to wait, or that cannot be interrupted. Returns the call's result.
long kernel_transfer_forward(struct thread *t, const struct io_request *request, struct fd_entry *entry,
                             enum call_flags flags);

// The same for a call that may wait indefinitely. Ends the call, and returns the handler's result.
long kernel_transfer_complete(struct thread *t, const struct io_request *request, struct fd_entry *entry,
                              enum call_flags flags);

// For a file without RWF_NOWAIT: returns -EAGAIN unless poll reports it readable. If another process consumes
// the data first, the read blocks in the kernel.
long kernel_transfer_read_if_ready(struct thread *t, const struct io_request *request,
                                   struct fd_entry *entry);

// Performs the thread's read or write on an entry of FD_KIND_FILE.
long kernel_transfer_access_file(struct thread *t, struct fd_entry *entry);
