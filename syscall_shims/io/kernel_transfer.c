#include "syscall_shims/io/kernel_transfer.h"

#include <poll.h>

#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/fd_call.h"
#include "syscall_shims/io/received_control.h"
#include "syscall_shims/io/socket_error.h"
#include "syscall_shims/io/terminal.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/signal_export.h"
#include "syscall_shims/threads/task_file.h"

enum { MAX_CACHED_READ_COUNT = 1024, CACHE_PROBE_PERIOD = 16 };

// Returns the size below which the kernel continues a read that does not need its full length. A peek at a
// UNIX socket never waits once it has data.
static size_t get_min_read_size(const struct io_request *request, const struct fd_entry *entry, int fd) {
    if (request->direction != DIRECTION_READ ||
        (request->socket_flags & MSG_PEEK && entry->socket_class == SOCKET_UNIX))
        return 0;
    if (entry->kind == FD_KIND_STREAM)
        return request->socket_flags & MSG_WAITALL ? SIZE_MAX : (size_t)socket_get_option(fd, SO_RCVLOWAT);
    return entry->kind == FD_KIND_TERMINAL ? terminal_get_read_limits(fd).min_size : 0;
}

static bool is_tcp_read(const struct io_request *request, const struct fd_entry *entry) {
    return entry->socket_class == SOCKET_TCP && request->direction == DIRECTION_READ;
}

// How to continue a partial transfer.
struct remainder {
    size_t offset; // in the program's buffers; 0 for a peek, which starts again
    size_t size;   // the bytes from `offset` that the kernel would wait for, which may exceed the buffers
    bool truncates_control; // MSG_CTRUNC does not mean that descriptors have arrived
    bool has_low_water_mark;
};

static COLD struct remainder get_remainder(struct thread *t, const struct io_request *request,
                                           const struct fd_entry *entry, bool needs_full_length) {
    size_t bytes_done = t->wait.io.bytes_done;
    int fd = fd_call_begin_attempt(t, request->fd, NULL);
    size_t size = needs_full_length ? SIZE_MAX : get_min_read_size(request, entry, fd);
    struct remainder remainder = {0};
    if (size > bytes_done && !fd_must_end_partial_transfer(entry, fd, request->direction)) {
        remainder.offset = request->socket_flags & MSG_PEEK && request->direction == DIRECTION_READ &&
                                   !socket_has_peek_offset(fd)
                               ? 0
                               : bytes_done;
        remainder.size = size - remainder.offset;
        remainder.truncates_control = entry->socket_class == SOCKET_UNIX && socket_passes_credentials(fd);
        remainder.has_low_water_mark = is_tcp_read(request, entry) && socket_get_option(fd, SO_RCVLOWAT) > 1;
    }
    fd_call_end_attempt(t, NULL);
    return remainder;
}

NOINLINE long kernel_transfer_continue(struct thread *t, const struct io_request *request,
                                       const struct kernel_wait *call_wait) {
    struct kernel_wait wait = *call_wait;
    const struct fd_entry *entry = wait.entry;
    bool needs_full_length = io_request_needs_full_length(request, entry) || entry->kind == FD_KIND_FILE;
    if (!t->wait.io.bytes_done)
        received_control_begin(t, request);
    bool has_credentials = received_control_has_credentials(t, request, entry);
    for (;;) {
        bool is_partial = t->wait.io.bytes_done;
        struct remainder remainder = {.size = SIZE_MAX};
        if (is_partial)
            remainder = get_remainder(t, request, entry, needs_full_length);
        // TCP wakes a reader once SO_RCVLOWAT bytes are queued, which excludes those that goro has read
        // early.
        wait.is_periodic = remainder.has_low_water_mark;
        if (unlikely(remainder.offset) && is_tcp_read(request, entry)) {
            long error = socket_error_wait_for_data(t, request, &wait);
            if (error)
                return error;
            remainder = get_remainder(t, request, entry, needs_full_length);
        }
        if (!remainder.size)
            return 0;
        struct io_attempt attempt;
        if (!io_request_prepare_attempt(request, entry, request->fd, remainder.offset, true, &attempt))
            return -EFAULT;
        if (remainder.offset && !needs_full_length)
            io_attempt_limit_size(&attempt, remainder.size);
        long result = has_credentials || (is_partial && t->wait.io.control_size)
                          ? received_control_forward(t, request, &wait, &attempt, has_credentials)
                          : kernel_wait_forward(t, &wait, attempt.number, attempt.args);
        // A TCP read of zero bytes waits too, and returns 0 after any wake-up.
        if (!result && entry->socket_class == SOCKET_TCP && io_request_is_complete(request, 0) &&
            request->direction == DIRECTION_READ && forward_was_interrupted_internally(t))
            continue;
        if (unlikely(is_partial) && entry->socket_class == SOCKET_TCP)
            socket_error_save(wait.entry, result);
        if (result <= 0)
            return result;
        t->wait.io.bytes_done = (uint32_t)(remainder.offset + (size_t)result);
        if (io_request_is_complete(request, t->wait.io.bytes_done) ||
            (io_attempt_reached_boundary(&attempt) && !remainder.truncates_control))
            return 0;
        if (needs_full_length && entry->kind == FD_KIND_PIPE && !entry->is_nonblocking)
            signal_collect_raised(t, -EPIPE); // a partial write raises SIGPIPE too
        bool has_filled_iovec = remainder.offset && (size_t)result == attempt.partial_iovec.iov_len;
        bool may_be_truncated = needs_full_length
                                    ? forward_may_be_interrupted(t) && !signal_interrupts_syscall(t)
                                    : forward_was_interrupted_internally(t);
        if (!has_filled_iovec && !may_be_truncated && !has_credentials)
            return 0;
    }
}

long kernel_transfer_forward(struct thread *t, const struct io_request *request, struct fd_entry *entry,
                             enum call_flags flags) {
    const struct kernel_wait wait = {entry, request->direction, flags};
    return fd_call_get_result(t, kernel_transfer_continue(t, request, &wait));
}

static long resume_transfer(struct thread *t) {
    struct io_request request;
    return io_request_decode(t, &request)
               ? kernel_transfer_complete(t, &request, t->wait.io.entry, CALL_BLOCKS)
               : kernel_wait_finish(t, request.direction, -EFAULT, NULL);
}

long kernel_transfer_complete(struct thread *t, const struct io_request *request, struct fd_entry *entry,
                              enum call_flags flags) {
    const struct kernel_wait wait = {entry, request->direction, flags, .keeps_file = true};
    return kernel_wait_finish(t, request->direction, kernel_transfer_continue(t, request, &wait),
                              resume_transfer);
}

COLD long kernel_transfer_read_if_ready(struct thread *t, const struct io_request *request,
                                        struct fd_entry *entry) {
    int fd = fd_call_begin_attempt(t, request->fd, NULL);
    bool is_ready =
        fd_get_ready_events(fd, POLLIN) || (entry->kind == FD_KIND_SIGNALFD && signal_export_is_needed(t));
    fd_call_end_attempt(t, NULL);
    // The kernel rejects a buffer that is too small for one record without waiting.
    size_t min_size = entry->kind == FD_KIND_SIGNALFD ? sizeof(siginfo_t)
                      : entry->kind == FD_KIND_EVENT  ? sizeof(uint64_t)
                                                      : 1;
    if (!is_ready && !io_request_is_complete(request, min_size - 1))
        return -EAGAIN;
    long result = kernel_transfer_forward(t, request, entry, CALL_MAY_BLOCK);
    t->wait.io.bytes_done = 0; // the caller adds the result
    return result;
}

// Whether to find out with RWF_NOWAIT if the data is cached, so that the P is handed off before disk I/O.
// That can split the read, so it requires an explicit offset. After MAX_CACHED_READ_COUNT hits, only one read
// in CACHE_PROBE_PERIOD is probed.
static bool should_probe_cache(const struct thread *t, struct fd_entry *entry) {
    long number = get_syscall_number(t);
    if ((number != __NR_pread64 && number != __NR_preadv && number != __NR_preadv2) ||
        entry->nowait_is_unsupported[DIRECTION_READ] || !sched_has_waiting_work(thread_get_m(t)))
        return false;
    if (entry->cached_read_count >= MAX_CACHED_READ_COUNT)
        return m_get_call_count(thread_get_m(t)) % CACHE_PROBE_PERIOD == 0;
    entry->cached_read_count++;
    return true;
}

static NOINLINE HOT_PATH long read_with_cache_probe(struct thread *t, struct fd_entry *entry) {
    struct io_request request;
    if (!io_request_decode(t, &request) || request.offset < 0 || request.rw_flags ||
        io_request_is_complete(&request, 0))
        return forward_may_block(t);
    fd_call_init(t);
    struct io_attempt attempt;
    while (io_request_prepare_attempt(&request, entry, request.fd, t->wait.io.bytes_done, false, &attempt)) {
        long result = forward_syscall(t, CALL_MAY_BLOCK, attempt.number, attempt.args.values);
        if (result == -EAGAIN || io_attempt_was_rejected(result)) {
            entry->cached_read_count = 0;
            entry->nowait_is_unsupported[DIRECTION_READ] = result != -EAGAIN;
            return kernel_transfer_forward(t, &request, entry,
                                           result == -EAGAIN ? CALL_BLOCKS_BRIEFLY : CALL_MAY_BLOCK);
        }
        if (result == SHIM_RESTART && t->wait.io.bytes_done) // signals do not shorten a read of a file
            return kernel_transfer_forward(t, &request, entry, CALL_UNINTERRUPTIBLE);
        if (result <= 0)
            return fd_call_get_result(t, result);
        t->wait.io.bytes_done += (uint32_t)result;
        if (io_request_is_complete(&request, t->wait.io.bytes_done))
            break;
    }
    return fd_call_get_result(t, -EFAULT);
}

long kernel_transfer_access_file(struct thread *t, struct fd_entry *entry) {
    if (task_file_may_be_target(t))
        return task_file_write(t);
    return should_probe_cache(t, entry) ? read_with_cache_probe(t, entry) : forward_may_block(t);
}
