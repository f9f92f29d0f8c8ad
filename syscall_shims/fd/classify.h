// The allow-list of files. goro waits in its poller only for files whose blocking behavior it models. A call
// on any other file is forwarded unchanged, with hand-off.
#pragma once

#include "syscall_shims/fd/fd_table.h"

// Returns the entry of `fd` with its kind set. Returns NULL if `fd` is not open, if there is no memory, or if
// `t` has its own descriptor table.
struct fd_entry *fd_classify(struct thread *t, int fd);

// Records that `fd` is a regular file. `entry` must have been found before the syscall that showed it.
void fd_classify_as_file(struct fd_entry *entry, int fd);

// Sets the kind, the socket class and is_kernel_only of `prototype` from the arguments of socket(2).
void fd_classify_socket(struct fd_entry *prototype, int family, int type, int protocol);

// Whether the file has state that goro does not model, so that its blocking calls must wait in the kernel.
bool fd_is_kernel_only(struct fd_entry *entry, int fd);

// Makes that so for every descriptor of the file in this process.
void fd_set_kernel_only(struct fd_entry *entry, int fd);

// Call before `fd` is duplicated or sent over a socket.
void fd_mark_duplicated(const struct thread *t, int fd);

// Whether the poller may poll the file on a thread's behalf. Polling some files, such as /proc/self/mounts,
// consumes their event.
bool fd_is_pollable(struct thread *t, struct fd_entry *entry, int fd);

// Whether an epoll instance stays pollable when `fd` is added to it with `events`.
bool fd_is_pollable_epoll_member(struct thread *t, int fd, uint32_t events);

bool pipe_is_anonymous(int fd);

// Stores the target of /proc/thread-self/fd/`fd`, truncated. Returns false on failure.
enum { FD_LINK_BYTES = 32 };
bool fd_read_link(int fd, char target[FD_LINK_BYTES]);
