#include "syscall_shims/io/poller_wait.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/io/timeout_probe.h"
#include "syscall_shims/io/unix_writer.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/signalfd_waiters.h"

static int64_t get_socket_timeout(struct fd_entry *entry, enum direction direction) {
    DEBUG_ASSERT(entry->ref_count);
    if (!fd_entry_is_socket(entry))
        return 0;
    if (entry->has_cached_timeout[direction] && fd_entry_is_private(entry))
        return entry->timeout[direction];
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    int64_t timeout = fd_read_socket_timeout(entry->source.fd, direction);
    entry->timeout[direction] = timeout;
    entry->has_cached_timeout[direction] = true;
    lock_release(&entry->source.lock);
    return timeout;
}

NOINLINE long poller_wait_until_ready(struct thread *t, struct fd_entry *entry, int fd,
                                      enum direction direction, uint32_t edge_count,
                                      syscall_handler *resume) {
    struct fd_call_state *wait = &t->wait.io;
    if (!fd_call_has_waited(t)) {
        if (!fd_call_acquire(t, entry, fd))
            return SHIM_RESTART;
        int64_t timeout = get_socket_timeout(entry, direction);
        if (unlikely(entry->kind == FD_KIND_SIGNALFD))
            signalfd_waiters_add(t);
        wait->waiter =
            (struct poll_waiter){.g = &t->g, .is_exclusive = true, .directions = (uint8_t)(1U << direction)};
        if (timeout)
            deadline_set_timeout(t, timeout);
        else if (fd_entry_is_socket(entry))
            timeout_probe_begin_wait(t, entry, direction);
    } else if (deadline_has_passed(t)) {
        return -EAGAIN;
    }
    if (signal_interrupts_syscall(t))
        return t->deadline == NO_DEADLINE ? SHIM_RESTARTABLE : -EINTR;

    int64_t probe_time = NO_DEADLINE;
    if (unlikely(wait->probe_state) && timeout_probe_is_due(t, direction, &probe_time)) {
        t->resume = resume;
        return WAIT_IN_KERNEL;
    }

    const uint32_t edge_counts[DIRECTIONS] = {edge_count, edge_count};
    enum poller_add_result status = poller_add_waiter(&entry->source, &wait->waiter, edge_counts);
    if (likely(status == POLLER_WAITER_ADDED)) {
        int64_t retry_time = NO_DEADLINE;
        if (direction == DIRECTION_WRITE && entry->socket_class == SOCKET_UNIX &&
            !unix_writer_prepare_park(t, entry, edge_count, &retry_time))
            return WAIT_IN_KERNEL;
        return thread_park_until(t, resume, MIN(retry_time, probe_time));
    }
    t->resume = resume;
    if (status == POLLER_EVENT_ARRIVED || internal_fd_restore_poller(thread_get_m(t)))
        return SHIM_CONTINUE;
    // A timeout must expire even if no M is left for a blocking syscall.
    return t->deadline == NO_DEADLINE || entry->is_detached
               ? WAIT_IN_KERNEL
               : thread_park_until(t, resume, clock_now() + FD_RETRY_INTERVAL_NS);
}
