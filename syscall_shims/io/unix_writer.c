#include "syscall_shims/io/unix_writer.h"

#include "syscall_shims/forward/forward.h"

#define STALL_TIMEOUT_NS (10 * MILLISECOND)
#define STALLED_RETRY_INTERVAL_NS (200 * MILLISECOND)
enum { MAX_MONITORS_IN_KERNEL = 4 };

static PER_PROCESS _Atomic uint32_t stalled_socket_count;

static void clear_stall(struct write_monitor *monitor) {
    if (monitor->is_stalled)
        stalled_socket_count--;
    monitor->is_stalled = false;
}

// On the first M, a fork would interrupt a partial write.
static bool can_block_in_kernel(const struct thread *t) {
    return t->deadline == NO_DEADLINE && (!t->wait.io.bytes_done || thread_get_m(t) != m_get_first());
}

// A waiter is queued before it tries to become the monitor, and the monitor clears `thread` before it tests
// the queue, so a nonempty queue always has a monitor or a woken writer.
bool unix_writer_prepare_park(struct thread *t, struct fd_entry *entry, uint32_t edge_count,
                              int64_t *retry_time) {
    struct write_monitor *monitor = &entry->write_monitor;
    struct thread *current = NULL;
    if (!compare_swap(&monitor->thread, &current, t) && current != t)
        return true;
    if (!current || monitor->edge_count != edge_count) {
        clear_stall(monitor);
    } else if (!monitor->is_stalled) {
        monitor->is_stalled = true;
        if (stalled_socket_count++ < MAX_MONITORS_IN_KERNEL && can_block_in_kernel(t))
            return false;
    }
    monitor->edge_count = edge_count;
    *retry_time = clock_now() + (monitor->is_stalled ? STALLED_RETRY_INTERVAL_NS : STALL_TIMEOUT_NS);
    return true;
}

void unix_writer_finish(const struct thread *t, struct fd_entry *entry) {
    if (load_relaxed(&entry->write_monitor.thread) != t)
        return;
    clear_stall(&entry->write_monitor);
    entry->write_monitor.thread = NULL;
    fence_after_swap();
}

long shim_shutdown(struct thread *t) {
    long result = forward_may_block(t);
    const struct fd_entry *socket = fd_table_find_for_thread(t, get_syscall_args(t)[0]);
    if (result || !stalled_socket_count || (socket && socket->socket_class == SOCKET_TCP))
        return result;
    for (int fd = -1; (fd = fd_table_get_next_fd((unsigned)fd + 1)) >= 0;) {
        struct fd_entry *entry = fd_table_find(fd);
        if (entry && load_relaxed(&entry->write_monitor.thread))
            fd_entry_wake_next_waiter(thread_get_m(t), entry, DIRECTION_WRITE);
    }
    return result;
}
