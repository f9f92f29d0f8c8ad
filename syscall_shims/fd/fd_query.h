// Syscalls that read the state of an open file, and never block.
#pragma once

#include "syscall_shims/fd/fd_table.h"

// Returns an integer option of level SOL_SOCKET, or 0 on failure.
int socket_get_option(int fd, int option);

// Whether SO_PEEK_OFF is in effect.
bool socket_has_peek_offset(int fd);

// Whether a UNIX socket has SO_PASSCRED or a similar option, which adds control data to every read.
bool socket_passes_credentials(int fd);

// Returns poll's revents for `fd`. If poll fails, as it does when RLIMIT_NOFILE is 0, returns POLLNVAL, so
// that the caller makes its syscall and the kernel decides.
int fd_get_ready_events(int fd, short events);

// Returns the integer that the ioctl stores, or -1.
int fd_query_ioctl(int fd, unsigned request);

// Whether the connection has failed with an error that no call has reported yet.
bool socket_has_connection_error(int fd);

// Whether the kernel would end a partial transfer here. It stops reading a stream socket at the urgent mark,
// and TCP leaves a socket error for the next call.
bool fd_must_end_partial_transfer(const struct fd_entry *entry, int fd, enum direction direction);

// Returns SO_RCVTIMEO or SO_SNDTIMEO in nanoseconds, or 0 for none.
int64_t fd_read_socket_timeout(int fd, enum direction direction);
