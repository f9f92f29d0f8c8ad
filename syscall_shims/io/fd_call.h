// The state of a call that may wait on one descriptor, in the poller (poller_wait.h) or in the kernel
// (kernel_wait.h): its progress, and from its first wait the reference in `wait.io.entry` that keeps its
// file.
#pragma once

#include "syscall_shims/core/handler.h"
#include "syscall_shims/fd/fd_table.h"

// The interval at which a call retries when no event can wake it.
#define FD_RETRY_INTERVAL_NS (5 * MILLISECOND)

// Call at the start of each syscall that uses this interface.
static inline void fd_call_init(struct thread *t) {
    t->wait.io.entry = NULL;
    t->wait.io.bytes_done = 0;
    t->wait.io.control_size = 0;
    t->wait.io.probe_state = 0;
    t->wait.io.batch_state = 0;
    t->wait.io.waiter.g = NULL;
    store_relaxed(&t->wait.io.waiter.is_queued, false);
}

static inline bool fd_call_has_waited(const struct thread *t) {
    return t->wait.io.waiter.g;
}

// Takes the reference before the first wait, unless the call has it. Returns false if `fd` has been closed or
// replaced.
bool fd_call_acquire(struct thread *t, struct fd_entry *entry, int fd);

// Returns the number of bytes transferred, or `error` if that is 0.
static inline long fd_call_get_result(const struct thread *t, long error) {
    return t->wait.io.bytes_done ? (long)t->wait.io.bytes_done : error;
}

// These bracket each syscall on the file. The first returns the descriptor to use, which is `fd` unless the
// call holds a reference. See fd_entry_pin_fd for `pin`.
int fd_call_begin_attempt(struct thread *t, int fd, struct blocking_pin *pin);
void fd_call_end_attempt(struct thread *t, struct blocking_pin *pin);

// Whether the call must fail with EAGAIN instead of waiting. A call that has waited ignores a later
// O_NONBLOCK.
bool fd_call_is_nonblocking(struct thread *t, struct fd_entry *entry, int fd);

// Makes the signals that were sent before a transfer ended take effect. fd_call_finish calls it.
void fd_call_sync_signals(struct thread *t, long result, bool has_waited);

// Releases the call's reference, if it has one. fd_call_finish calls it.
void fd_call_release(struct thread *t, enum direction direction);

// Call when the syscall ends. Returns `result`.
long fd_call_finish(struct thread *t, enum direction direction, long result);
