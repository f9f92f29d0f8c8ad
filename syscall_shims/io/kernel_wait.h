// A syscall that blocks in the kernel on one descriptor. Whenever goro interrupts it or moves it to another
// M, it continues with the same file and the same deadline. Call fd_call_init first.
#pragma once

#include "syscall_shims/core/handler.h"
#include "syscall_shims/fd/fd_table.h"

struct kernel_wait {
    struct fd_entry *entry;
    enum direction direction;
    enum call_flags flags;
    bool keeps_file;  // takes the reference of fd_call.h, which the caller must release
    bool is_periodic; // each attempt is interrupted after FD_RETRY_INTERVAL_NS
    uint8_t fd_index; // the argument that holds the descriptor
    // A second descriptor argument. The caller holds a reference to its entry, if that is not NULL.
    uint8_t other_fd_index;
    struct fd_entry *other_entry;
};

// Makes the syscall, whose arguments have the program's descriptors, until an attempt has a result. Returns
// that, the code of an interruption by the thread's signal, SHIM_RESTART, or SHIM_CONTINUE after a timeout
// probe. If an attempt that has made progress was interrupted, forward_was_interrupted_internally is true and
// the caller continues with another call.
long kernel_wait_forward(struct thread *t, const struct kernel_wait *wait, long number,
                         struct syscall_args args);

// Call with the result of the call's last attempt. Returns the handler's result, which counts the progress in
// `wait.io.bytes_done`. If the thread must migrate first, the call continues in `resume`.
long kernel_wait_finish(struct thread *t, enum direction direction, long result, syscall_handler *resume);

// Forwards the program's syscall, which has no partial results, on the file of its first argument. Returns
// the handler's result.
long kernel_wait_forward_call(struct thread *t, struct fd_entry *entry, enum call_flags flags);

// Forwards a syscall that may wait on a file which has no timeout of its own: a lock or a message queue.
long kernel_wait_forward_on_file(struct thread *t, enum call_flags flags);
