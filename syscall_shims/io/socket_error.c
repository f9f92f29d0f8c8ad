#include "syscall_shims/io/socket_error.h"

#include <sys/ioctl.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/fd_call.h"

// A TCP read of zero bytes returns 0 at its first wake-up, and also when its timeout expires. Unlike poll, it
// observes O_NONBLOCK and a negative SO_RCVTIMEO.
COLD long socket_error_wait_for_data(struct thread *t, const struct io_request *request,
                                     const struct kernel_wait *wait) {
    int64_t timeout = fd_read_socket_timeout(fd_call_begin_attempt(t, request->fd, NULL), DIRECTION_READ);
    fd_call_end_attempt(t, NULL);
    if (timeout)
        deadline_start_timeout(t, timeout);
    const struct syscall_args args = {{request->fd, 0, 0, request->socket_flags & (MSG_DONTWAIT | MSG_PEEK)}};
    for (;;) {
        long result = kernel_wait_forward(t, wait, __NR_recvfrom, args);
        socket_error_save(wait->entry, result);
        if (result || !forward_was_interrupted_internally(t))
            return result;
        bool has_error = socket_has_connection_error(fd_call_begin_attempt(t, request->fd, NULL));
        fd_call_end_attempt(t, NULL);
        if (has_error)
            return 0;
    }
}

// The list omits EPIPE, which every later write reports anyway.
NOINLINE void socket_error_save(struct fd_entry *entry, long result) {
    switch (-result) {
    case ECONNABORTED:
    case ECONNREFUSED:
    case ECONNRESET:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETUNREACH:
    case ETIMEDOUT:
        store_relaxed(&entry->saved_error, (uint8_t)-result);
        break;
    default:
        break;
    }
}

// A stream socket returns its queued data first, and a write to a UNIX one ignores the error.
COLD long socket_error_take_saved(struct fd_entry *entry, int fd, enum direction direction,
                                  int socket_flags) {
    bool is_read = direction == DIRECTION_READ;
    if (is_read && socket_flags & (MSG_OOB | MSG_ERRQUEUE))
        return 0;
    if (entry->kind == FD_KIND_STREAM &&
        (is_read ? fd_query_ioctl(fd, FIONREAD) > 0 : entry->socket_class == SOCKET_UNIX))
        return 0;
    return -(long)atomic_exchange(&entry->saved_error, 0);
}
