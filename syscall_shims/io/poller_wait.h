// Parks a thread in the poller until one descriptor is readable or writable, with the timeout and signal
// semantics of a blocking syscall on it.
#pragma once

#include "syscall_shims/io/fd_call.h"

// The result of poller_wait_until_ready when the caller must continue with a blocking syscall.
enum { WAIT_IN_KERNEL = SHIM_NO_RESULT - 1 };

// Call after an attempt has failed with EAGAIN. `edge_count` is the source's count from before that attempt.
// Returns SHIM_SWITCHED or SHIM_CONTINUE, after which `resume` retries, WAIT_IN_KERNEL, or the error
// that ends the call.
long poller_wait_until_ready(struct thread *t, struct fd_entry *entry, int fd, enum direction direction,
                             uint32_t edge_count, syscall_handler *resume);

// Whether a read would fail with EAGAIN, unless the poller has yet to deliver an event.
static inline bool fd_entry_is_drained(const struct fd_entry *entry, uint32_t edge_count) {
    return load_relaxed(&entry->drained_edge_count) == edge_count + 1 &&
           !load_relaxed(&entry->source.has_terminal_event);
}

static inline void fd_entry_mark_drained(struct fd_entry *entry, uint32_t edge_count) {
    store_relaxed(&entry->drained_edge_count, edge_count + 1);
}
