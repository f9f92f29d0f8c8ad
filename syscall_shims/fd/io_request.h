// A common representation of the read, write, send and receive syscalls.
#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include "syscall_shims/core/handler.h"
#include "syscall_shims/fd/fd_table.h"

struct io_request {
    long number;
    const long *arg;
    int fd;
    enum direction direction;
    const struct iovec *iovecs; // in the program's memory, or `single_iovec`
    size_t iovec_count;
    struct iovec single_iovec;
    long offset; // or -1 for the file position
    int rw_flags;
    bool is_socket_call;
    int socket_flags;
    size_t control_size;
    bool has_address;
};

// One syscall that performs all or part of a request.
struct io_attempt {
    long number;
    struct syscall_args args;
    struct iovec partial_iovec;
    struct msghdr message;
};

// Returns false if the kernel is certain to reject the arguments.
bool io_request_decode_call(long number, const long arg[6], struct io_request *request);

static inline bool io_request_decode(struct thread *t, struct io_request *request) {
    return io_request_decode_call(get_syscall_number(t), get_syscall_args(t), request);
}

// Prepares a syscall on `fd` that transfers the data after the first `bytes_done` bytes, or a prefix of that
// data. Returns false if none remains. `attempt` may point into itself and into `request`.
bool io_request_prepare_attempt(const struct io_request *request, const struct fd_entry *entry, int fd,
                                size_t bytes_done, bool is_blocking, struct io_attempt *attempt);

// For an attempt that was prepared with a nonzero `bytes_done`.
void io_attempt_limit_size(struct io_attempt *attempt, size_t max_size);

// Whether `result` means that the file or an inherited seccomp filter rejects the syscall that goro
// substituted.
static inline bool io_attempt_was_rejected(long result) {
    return result == -EOPNOTSUPP || result == -ENOSYS || result == -EPERM || result == -ENOTSOCK;
}

// Whether `attempt` has received a message with SCM_RIGHTS, which ends a read even with MSG_WAITALL.
static inline bool io_attempt_reached_boundary(const struct io_attempt *attempt) {
    return attempt->args.values[1] == (long)&attempt->message && attempt->message.msg_flags & MSG_CTRUNC;
}

bool io_request_is_complete(const struct io_request *request, size_t bytes_done);

// Whether the kernel's blocking call would continue after a partial transfer.
bool io_request_needs_full_length(const struct io_request *request, const struct fd_entry *entry);
