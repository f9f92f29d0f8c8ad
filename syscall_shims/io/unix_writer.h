// Detects shutdown(2) for threads that wait to write to a full UNIX socket. After SHUT_WR on the socket or
// SHUT_RD on its peer the kernel fails a blocked write, but reports no event to the poller.
//
// One waiting writer per socket, the monitor, parks with a timeout. If that expires without an event the
// socket is stalled, and the monitor continues in a blocking syscall, up to a bound on the Ms used for this.
// Beyond the bound it retries periodically, and at each shutdown in this process. A writer that finishes
// wakes the next one.
#pragma once

#include "syscall_shims/core/handler.h"
#include "syscall_shims/fd/fd_table.h"

// Call after poller_add_waiter. Returns false if `t` must block in the kernel. Otherwise it may lower the
// monotonic `retry_time`.
bool unix_writer_prepare_park(struct thread *t, struct fd_entry *entry, uint32_t edge_count,
                              int64_t *retry_time);

// Call when a write that has waited ends, before waking the next waiter.
void unix_writer_finish(const struct thread *t, struct fd_entry *entry);

syscall_handler shim_shutdown;
