// A blocking transfer is attempted with MSG_DONTWAIT or RWF_NOWAIT, never by setting O_NONBLOCK, which other
// processes would see. On EAGAIN the thread parks in the poller, and then retries. A request that
// can_multiplex does not accept is forwarded as a blocking syscall, with hand-off.
#include "syscall_shims/io/read_write.h"

#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/fd/io_request.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/signalfd.h"
#include "syscall_shims/io/kernel_transfer.h"
#include "syscall_shims/io/pipe_direct_copy.h"
#include "syscall_shims/io/poller_wait.h"
#include "syscall_shims/io/scm_rights.h"
#include "syscall_shims/io/socket_error.h"
#include "syscall_shims/procfs/procfs.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/route.h"

enum {
    MODELED_MSG_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_PEEK | MSG_TRUNC | MSG_WAITALL | MSG_CMSG_CLOEXEC |
                        MSG_MORE | MSG_EOR | MSG_DONTROUTE | MSG_CONFIRM,
    WAITS_BEFORE_DEFERRING = 2,
    DEFERRALS_BETWEEN_CHECKS = 255,
};

// A write that was blocked on a UNIX socket raises no SIGPIPE, and fails with ECONNRESET if the peer closed.
static COLD long handle_epipe(struct thread *t, const struct fd_entry *entry, int fd) {
    bool was_blocked_on_unix =
        fd_call_has_waited(t) && entry->kind == FD_KIND_STREAM && entry->socket_class == SOCKET_UNIX;
    int error = was_blocked_on_unix ? socket_get_option(fd, SO_ERROR) : 0;
    siginfo_t discarded;
    if (was_blocked_on_unix)
        signal_dequeue_from_kernel(SIGNAL_BIT(SIGPIPE), &discarded);
    else
        signal_collect_raised(t, -EPIPE);
    return error ? -error : -EPIPE;
}

// Makes one attempt that does not wait. Sets `is_at_boundary` if the call must end after a positive result.
static long try_transfer(struct thread *t, const struct io_request *request, struct fd_entry *entry,
                         bool *is_at_boundary) {
    bool is_read = request->direction == DIRECTION_READ;
    if (unlikely(entry->nowait_is_unsupported[DIRECTION_READ]) && is_read)
        return kernel_transfer_read_if_ready(t, request, entry);
    struct io_attempt attempt;
    size_t bytes_done = t->wait.io.bytes_done;
    int fd = fd_call_begin_attempt(t, request->fd, NULL);
    long result = -EFAULT;
    if (bytes_done && fd_must_end_partial_transfer(entry, fd, request->direction)) {
        result = 0;
    } else if (io_request_prepare_attempt(request, entry, fd, bytes_done, false, &attempt)) {
        result = unlikely(entry->kind == FD_KIND_SIGNALFD)
                     ? forward_nonblocking_with_signals(t, attempt.number, attempt.args.values)
                     : sys_call_array(attempt.number, attempt.args.values);
        *is_at_boundary = io_attempt_reached_boundary(&attempt);
        if (unlikely(bytes_done) && entry->socket_class == SOCKET_TCP)
            socket_error_save(entry, result);
    }
    // After SHUT_RD on a datagram socket, a blocking read returns 0 where a nonblocking one fails with
    // EAGAIN.
    if (result == -EAGAIN && unlikely(entry->source.has_terminal_event) && entry->kind == FD_KIND_DATAGRAM &&
        is_read && fd_get_ready_events(fd, POLLRDHUP) & POLLRDHUP && !fd_call_is_nonblocking(t, entry, fd))
        result = 0;
    if (unlikely(result == -EPIPE))
        result = handle_epipe(t, entry, fd);
    fd_call_end_attempt(t, NULL);
    return result;
}

// Whether a short read proves that the socket is empty. A UNIX socket also stops at some message boundaries.
static bool short_read_drains(const struct io_request *request, const struct fd_entry *entry) {
    return entry->socket_class == SOCKET_TCP && fd_entry_is_private(entry) && !request->socket_flags;
}

// Records whether a read had to wait, and decides whether the next ones are deferred: a read that usually
// waits lets the other Gs run first, since they may write its data, which saves a failed read and a
// registration with the poller. After DEFERRALS_BETWEEN_CHECKS deferrals, one read tests whether it would
// still wait.
enum read_event { READ_STARTED, READ_WAITED, READ_FOUND_DATA };
static inline bool predict_read_deferral(struct fd_entry *entry, enum read_event event) {
    bool usually_waits = entry->consecutive_wait_count >= WAITS_BEFORE_DEFERRING;
    if (event == READ_WAITED && !usually_waits)
        entry->consecutive_wait_count++;
    if (event == READ_FOUND_DATA && !entry->remaining_deferrals)
        entry->consecutive_wait_count = 0;
    if (event != READ_STARTED || !usually_waits)
        return false;
    entry->remaining_deferrals =
        (uint8_t)(entry->remaining_deferrals ? entry->remaining_deferrals - 1 : DEFERRALS_BETWEEN_CHECKS);
    return entry->remaining_deferrals;
}

static long transfer_or_wait(struct thread *t, const struct io_request *request, struct fd_entry *entry,
                             bool expects_to_wait);
static long begin_without_deferral(struct thread *t);

static HOT_PATH long resume_transfer(struct thread *t) {
    struct fd_entry *entry = t->wait.io.entry;
    if (entry->kind == FD_KIND_PIPE && get_syscall_number(t) == __NR_read &&
        pipe_direct_unregister_reader(t, entry))
        return fd_call_finish(t, DIRECTION_READ, fd_call_get_result(t, 0));
    struct io_request request;
    if (unlikely(!io_request_decode(t, &request)))
        return fd_call_finish(t, request.direction, fd_call_get_result(t, -EFAULT));
    if (unlikely(request.control_size) && request.direction == DIRECTION_READ &&
        entry->socket_class == SOCKET_UNIX)
        scm_rights_prepare_receive(t);
    return transfer_or_wait(t, &request, entry, false);
}

static long wait_to_read(struct thread *t, struct fd_entry *entry, int fd, uint32_t edge_count) {
    if (!t->wait.io.entry)
        predict_read_deferral(entry, READ_WAITED);
    bool is_registered = pipe_direct_register_reader(t, entry, true);
    long result = poller_wait_until_ready(t, entry, fd, DIRECTION_READ, edge_count, resume_transfer);
    return is_registered && !is_syscall_in_progress(result) && pipe_direct_unregister_reader(t, entry)
               ? 0
               : result;
}

static long wait_to_write(struct thread *t, const struct io_request *request, struct fd_entry *entry,
                          uint32_t edge_count) {
    // poll does not report buffer space at a destination that the socket is not connected to.
    if (entry->kind == FD_KIND_DATAGRAM && request->has_address)
        return WAIT_IN_KERNEL;
    // The kernel keeps the files in a blocked message, whose descriptors may be closed before a retry.
    if (request->control_size && entry->socket_class == SOCKET_UNIX && !t->wait.io.bytes_done)
        return WAIT_IN_KERNEL;
    return poller_wait_until_ready(t, entry, request->fd, DIRECTION_WRITE, edge_count, resume_transfer);
}

// The kernel has rejected the syscall that replaced the program's read or write.
static COLD long handle_rejected_attempt(struct thread *t, const struct io_request *request,
                                         struct fd_entry *entry, long error) {
    if (error != -ENOTSOCK) { // which means that another thread has replaced the descriptor
        bool is_new = !entry->nowait_is_unsupported[request->direction];
        entry->nowait_is_unsupported[request->direction] = true;
        if (is_new && request->direction == DIRECTION_READ && !t->wait.io.entry) {
            t->resume = begin_without_deferral;
            return SHIM_CONTINUE;
        }
    }
    return kernel_transfer_complete(t, request, entry, CALL_MAY_BLOCK);
}

static long transfer_or_wait(struct thread *t, const struct io_request *request, struct fd_entry *entry,
                             bool expects_to_wait) {
    enum direction direction = request->direction;
    bool is_read = direction == DIRECTION_READ;
    bool is_at_boundary = false;
    uint32_t edge_count;
    long result;
    do {
        edge_count = load_acquire(&entry->source.edges[direction]);
        result = expects_to_wait && fd_entry_is_drained(entry, edge_count)
                     ? -EAGAIN
                     : try_transfer(t, request, entry, &is_at_boundary);
        if (result <= 0)
            break;
        t->wait.io.bytes_done += (uint32_t)result;
        if (is_read && !t->wait.io.entry)
            predict_read_deferral(entry, READ_FOUND_DATA);
        if (is_at_boundary || io_request_is_complete(request, t->wait.io.bytes_done))
            break;
        if (is_read && short_read_drains(request, entry))
            fd_entry_mark_drained(entry, edge_count);
        // On a UNIX socket, SO_SNDTIMEO applies to each wait for buffer space.
        if (t->deadline != NO_DEADLINE && !is_read && entry->socket_class == SOCKET_UNIX &&
            entry->timeout[direction])
            deadline_set_timeout(t, entry->timeout[direction]);
        // A short write has filled a UNIX socket's buffer, so another attempt would fail.
        if (!is_read && entry->socket_class == SOCKET_UNIX && t->deadline == NO_DEADLINE &&
            entry->kind == FD_KIND_STREAM && request->iovecs == &request->single_iovec) {
            result = -EAGAIN;
            break;
        }
    } while (io_request_needs_full_length(request, entry));

    if (unlikely(io_attempt_was_rejected(result)) && !request->is_socket_call)
        return handle_rejected_attempt(t, request, entry, result);
    if (unlikely(result == SHIM_RESTART)) // from kernel_transfer_read_if_ready
        return kernel_wait_finish(t, direction, result, resume_transfer);
    if (result == -EAGAIN && !fd_call_is_nonblocking(t, entry, request->fd)) {
        result = is_read ? wait_to_read(t, entry, request->fd, edge_count)
                         : wait_to_write(t, request, entry, edge_count);
        if (is_syscall_in_progress(result))
            return result;
        if (result == WAIT_IN_KERNEL)
            return kernel_transfer_complete(t, request, entry, CALL_BLOCKS);
    }
    return fd_call_finish(t, direction, fd_call_get_result(t, result));
}

// The allow-list of requests that may wait in the poller.
static bool can_multiplex(const struct thread *t, const struct io_request *request, struct fd_entry *entry) {
    bool is_read = request->direction == DIRECTION_READ;
    bool is_socket = fd_entry_is_socket(entry);
    bool is_pipe_or_event =
        entry->kind == FD_KIND_PIPE || entry->kind == FD_KIND_EVENT || entry->kind == FD_KIND_SIGNALFD;
    if (!is_socket && (!is_pipe_or_event || request->is_socket_call))
        return false;
    if (unlikely(entry->nowait_is_unsupported[request->direction]) &&
        (!is_read || is_socket || !entry->poll_is_reliable))
        return false;
    if (unlikely(request->socket_flags & ~MODELED_MSG_FLAGS || request->rw_flags || request->offset != -1 ||
                 load_relaxed(&t->g.locked_m) || fd_is_kernel_only(entry, request->fd) ||
                 (request->iovecs == &request->single_iovec ? !request->single_iovec.iov_len
                                                            : is_read && io_request_is_complete(request, 0))))
        return false;
    return !(request->socket_flags & MSG_WAITALL) || entry->kind != FD_KIND_STREAM ||
           io_request_needs_full_length(request, entry);
}

static NOINLINE long forward_unmodeled(struct thread *t, const struct io_request *request,
                                       struct fd_entry *entry) {
    if (entry->kind == FD_KIND_DEVICE && request->direction == DIRECTION_WRITE)
        return kernel_transfer_forward(t, request, entry, CALL_MAY_BLOCK);
    // Data in a FIFO that was empty proves that it has had a writer since it was opened, so poll reports its
    // end.
    bool is_empty_fifo = entry->kind == FD_KIND_PIPE && request->direction == DIRECTION_READ &&
                         !entry->poll_is_reliable && !fd_query_ioctl(request->fd, FIONREAD);
    long result = kernel_transfer_complete(t, request, entry, CALL_MAY_BLOCK);
    if (is_empty_fifo && result > 0 && fd_table_find(request->fd) == entry)
        entry->poll_is_reliable = true;
    return result;
}

// For a call that the program expects not to block. EAGAIN is recorded, which saves a following poll one
// syscall.
static long forward_nonblocking_transfer(struct thread *t, const struct io_request *request,
                                         struct fd_entry *entry, bool has_nonblocking_flag) {
    uint32_t edge_count = load_acquire(&entry->source.edges[DIRECTION_READ]);
    bool is_modeled =
        (fd_entry_is_socket(entry) || entry->kind == FD_KIND_PIPE || entry->kind == FD_KIND_EVENT) &&
        !entry->is_kernel_only && !(request->socket_flags & ~MODELED_MSG_FLAGS);
    long result;
    if (is_modeled && (has_nonblocking_flag || fd_entry_is_private(entry))) {
        result = forward_nonblocking(t);
        signal_collect_raised(t, result);
    } else {
        result = kernel_transfer_forward(t, request, entry, CALL_MAY_BLOCK);
    }
    // With SO_PEEK_OFF, a peek can fail with EAGAIN on a socket that has data.
    if (result == -EAGAIN && is_modeled && request->direction == DIRECTION_READ &&
        !(request->socket_flags & MSG_PEEK))
        fd_entry_mark_drained(entry, edge_count);
    fd_call_sync_signals(t, result, false);
    return result;
}

static long resume_deferred_read(struct thread *t) {
    return pipe_direct_unregister_reader(t, t->wait.io.entry) ? fd_call_get_result(t, 0)
                                                              : begin_without_deferral(t);
}

static long defer_read(struct thread *t, struct fd_entry *entry) {
    t->wait.io.entry = entry; // for resume_deferred_read only, so without a reference
    t->resume = pipe_direct_register_reader(t, entry, false) ? resume_deferred_read : begin_without_deferral;
    return sched_defer(&t->g) ? SHIM_SWITCHED : SHIM_CONTINUE;
}

static long begin_transfer(struct thread *t, bool may_defer) {
    struct io_request request;
    if (unlikely(!io_request_decode(t, &request)))
        return forward_may_block(t);
    struct fd_entry *entry = fd_classify(t, request.fd);
    bool is_read = request.direction == DIRECTION_READ;
    fd_call_init(t);
    if (unlikely(request.control_size) && (!entry || entry->socket_class == SOCKET_UNIX))
        (is_read ? scm_rights_prepare_receive : scm_rights_prepare_send)(t);
    if (unlikely(!entry))
        return forward_unmodeled(t, &request, &(struct fd_entry){.kind = FD_KIND_OTHER});
    if (unlikely(entry->kind == FD_KIND_PROC))
        return proc_read_write(t, &request, entry);
    if (entry->kind == FD_KIND_FILE)
        return kernel_transfer_access_file(t, entry);
    long error = socket_error_take(entry, request.fd, request.direction, request.socket_flags);
    if (unlikely(error))
        return error;

    if (!is_read && entry->kind == FD_KIND_PIPE && pipe_direct_try_write(t, entry))
        return (long)request.single_iovec.iov_len;
    if (!is_read && (entry->kind == FD_KIND_PIPE || entry->kind == FD_KIND_EVENT))
        thread_note_notification(t);
    if (unlikely(request.socket_flags & MSG_OOB) && is_read) // the next read stops at the urgent mark
        entry->source.has_terminal_event = true;
    bool has_nonblocking_flag = request.socket_flags & MSG_DONTWAIT || request.rw_flags & RWF_NOWAIT;
    if (has_nonblocking_flag || entry->is_nonblocking)
        return forward_nonblocking_transfer(t, &request, entry, has_nonblocking_flag);
    if (!can_multiplex(t, &request, entry))
        return forward_unmodeled(t, &request, entry);
    // A write that is likely to take several attempts must keep its file if another thread closes the
    // descriptor.
    if (!is_read && !io_request_is_complete(&request, PIPE_BUF) && !fd_call_acquire(t, entry, request.fd))
        return SHIM_RESTART;
    if (!is_read || !may_defer || signal_may_be_pending(t))
        return transfer_or_wait(t, &request, entry, false);

    bool expects_to_wait = short_read_drains(&request, entry) &&
                           fd_entry_is_drained(entry, load_relaxed(&entry->source.edges[DIRECTION_READ]));
    if (!expects_to_wait && predict_read_deferral(entry, READ_STARTED))
        return defer_read(t, entry);
    return transfer_or_wait(t, &request, entry, expects_to_wait);
}

static HOT_PATH long begin_without_deferral(struct thread *t) {
    return begin_transfer(t, false);
}

static NOINLINE HOT_PATH long begin_with_deferral(struct thread *t) {
    return begin_transfer(t, true);
}

HOT_PATH long shim_read_write(struct thread *t) {
    struct fd_entry *entry = fd_table_find((int)get_syscall_args(t)[0]);
    bool is_file = entry && entry->kind == FD_KIND_FILE && !thread_has_unshared_fds(t);
    return is_file ? kernel_transfer_access_file(t, entry) : begin_with_deferral(t);
}
