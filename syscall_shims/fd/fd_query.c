#include "syscall_shims/fd/fd_query.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

NOINLINE int socket_get_option(int fd, int option) {
    int value = 0;
    socklen_t size = sizeof value;
    SYS(getsockopt, fd, SOL_SOCKET, option, &value, &size);
    return value;
}

bool socket_has_peek_offset(int fd) {
    int offset = -1;
    socklen_t size = sizeof offset;
    SYS(getsockopt, fd, SOL_SOCKET, SO_PEEK_OFF, &offset, &size);
    return offset >= 0;
}

bool socket_passes_credentials(int fd) {
    enum { SOCKET_PASSPIDFD = 76 }; // Linux 6.5's SO_PASSPIDFD
    return socket_get_option(fd, SO_PASSCRED) || socket_get_option(fd, SO_PASSSEC) ||
           socket_get_option(fd, SOCKET_PASSPIDFD);
}

int64_t fd_read_socket_timeout(int fd, enum direction direction) {
    struct timeval time = {0};
    socklen_t size = sizeof time;
    SYS(getsockopt, fd, SOL_SOCKET, direction == DIRECTION_READ ? SO_RCVTIMEO : SO_SNDTIMEO, &time, &size);
    return time_from_spec((struct timespec){time.tv_sec, time.tv_usec * MICROSECOND});
}

NOINLINE int fd_get_ready_events(int fd, short events) {
    struct pollfd entry = {.fd = fd, .events = events};
    long result;
    while ((result = SYS(poll, &entry, 1, 0)) == -EINTR) {
    }
    return fd < 0 || result < 0 ? POLLNVAL : entry.revents;
}

int fd_query_ioctl(int fd, unsigned request) {
    int value = -1;
    SYS(ioctl, fd, request, &value);
    return value;
}

// POLLERR without POLLHUP means a nonempty error queue.
bool socket_has_connection_error(int fd) {
    return fd_get_ready_events(fd, 0) == (POLLERR | POLLHUP);
}

NOINLINE bool fd_must_end_partial_transfer(const struct fd_entry *entry, int fd, enum direction direction) {
    bool is_read = direction == DIRECTION_READ;
    if (entry->kind != FD_KIND_STREAM)
        return false;
    if (is_read && fd_query_ioctl(fd, SIOCATMARK) > 0)
        return true;
    bool may_have_error = is_read || !entry->source.registered || entry->source.has_terminal_event;
    return entry->socket_class == SOCKET_TCP && may_have_error && socket_has_connection_error(fd) &&
           !(is_read && fd_query_ioctl(fd, FIONREAD) > 0);
}
