// A write of up to PIPE_BUF bytes to an empty pipe is copied directly into the buffer of a thread that waits
// to read it, as if that thread had run at once. One FIONREAD, which shows that the pipe is empty, replaces
// the write and the read.
//
// The reader registers by storing its address in its entry's `reader_state`. A writer sets READER_CLAIMED
// there by compare-and-swap, and then owns the reader's buffer and `wait.io.bytes_done` until it clears the
// word. The reader unregisters by compare-and-swap too, and waits while the word is claimed.
#pragma once

#include "syscall_shims/fd/fd_table.h"

// Returns false unless the call is a `read` of an eligible pipe that has no other waiter. If `needs_wakeup`
// is set, the writer unparks the thread.
bool pipe_direct_register_reader(struct thread *t, struct fd_entry *entry, bool needs_wakeup);

// Returns true if a writer has completed the read. `entry` may have been freed or reused.
bool pipe_direct_unregister_reader(struct thread *t, struct fd_entry *entry);

// Returns true if the call is a `write` and has been completed.
bool pipe_direct_try_write(struct thread *t, struct fd_entry *entry);

// Call once a write may have an effect that only the kernel produces: SIGIO, an inotify event, the EPOLLOUT
// edge of a one-page pipe, or a page fault that the writer itself would have to resolve.
void pipe_direct_disable(void);

// Calls pipe_direct_disable if `fd` is an anonymous pipe.
void pipe_direct_disable_if_pipe(int fd);
