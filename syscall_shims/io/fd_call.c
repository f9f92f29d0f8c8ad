#include "syscall_shims/io/fd_call.h"

#include <fcntl.h>

#include "syscall_shims/io/unix_writer.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/route.h"
#include "syscall_shims/signals/sigio.h"

bool fd_call_acquire(struct thread *t, struct fd_entry *entry, int fd) {
    if (!t->wait.io.entry && fd_entry_acquire(entry, fd))
        t->wait.io.entry = entry;
    return t->wait.io.entry;
}

int fd_call_begin_attempt(struct thread *t, int fd, struct blocking_pin *pin) {
    struct fd_entry *entry = t->wait.io.entry;
    if (!entry)
        return fd;
    poller_remove_waiter(&entry->source, &t->wait.io.waiter);
    return fd_entry_pin_fd(entry, pin);
}

void fd_call_end_attempt(struct thread *t, struct blocking_pin *pin) {
    if (t->wait.io.entry)
        fd_entry_unpin_fd(t->wait.io.entry, pin);
}

bool fd_call_is_nonblocking(struct thread *t, struct fd_entry *entry, int fd) {
    if (fd_call_has_waited(t))
        return false;
    if (!fd_entry_is_private(entry)) {
        long flags = SYS(fcntl, fd_call_begin_attempt(t, fd, NULL), F_GETFL);
        fd_call_end_attempt(t, NULL);
        entry->is_nonblocking = flags > 0 && flags & O_NONBLOCK;
    }
    return entry->is_nonblocking;
}

void fd_call_sync_signals(struct thread *t, long result, bool has_waited) {
    // The signal that killed the peer may be fatal to this process too, and must act before end of file is
    // seen.
    if (unlikely(result <= 0) && (!result || result == -EPIPE || result == -ECONNRESET)) {
        signal_route_sync(t);
        return;
    }
    if (has_waited)
        sync_pending_signals(t);
    sync_io_signals(t);
}

void fd_call_release(struct thread *t, enum direction direction) {
    struct fd_entry *entry = t->wait.io.entry;
    if (entry) {
        poller_remove_waiter(&entry->source, &t->wait.io.waiter);
        if (direction == DIRECTION_WRITE)
            unix_writer_finish(t, entry);
        fd_entry_wake_next_waiter(thread_get_m(t), entry, direction);
        fd_entry_release(thread_get_m(t), entry);
    }
}

long fd_call_finish(struct thread *t, enum direction direction, long result) {
    fd_call_release(t, direction);
    fd_call_sync_signals(t, result, fd_call_has_waited(t));
    return result;
}
