// The kernel leaves the error that ends a partial transfer in the socket, for the next call. But a syscall
// that goro makes to continue the transfer has no progress of its own, and would consume that error.
//
// So a TCP read waits without a buffer before it continues. An error that is consumed nevertheless, as by a
// write, is saved in the entry and reported by the next transfer on the descriptor.
#pragma once

#include "syscall_shims/fd/io_request.h"
#include "syscall_shims/io/kernel_wait.h"

// Waits until `request`, a read of a TCP socket, has data, an end of file or an error, and consumes none of
// them. May return early. Returns 0, or like kernel_wait_forward if the call must end.
long socket_error_wait_for_data(struct thread *t, const struct io_request *request,
                                const struct kernel_wait *wait);

// Call with the `result` of a syscall whose error the thread's call will not return.
void socket_error_save(struct fd_entry *entry, long result);

long socket_error_take_saved(struct fd_entry *entry, int fd, enum direction direction, int socket_flags);

// Call before a transfer. Returns the saved error with which it must fail, or 0.
static inline long socket_error_take(struct fd_entry *entry, int fd, enum direction direction,
                                     int socket_flags) {
    return unlikely(load_relaxed(&entry->saved_error))
               ? socket_error_take_saved(entry, fd, direction, socket_flags)
               : 0;
}
