#include "syscall_shims/fd/io_request.h"

#include "syscall_shims/core/user_memory.h"

static void decode_single_buffer(struct io_request *request) {
    request->single_iovec = (struct iovec){(void *)request->arg[1], (size_t)request->arg[2]};
    request->iovecs = &request->single_iovec;
    request->iovec_count = 1;
}

static bool decode_message(struct io_request *request) {
    struct msghdr message;
    if (!user_read(&message, request->arg[1]))
        return false;
    request->iovecs = message.msg_iov;
    request->iovec_count = message.msg_iovlen;
    request->control_size = message.msg_controllen;
    request->has_address = message.msg_name;
    request->is_socket_call = true;
    request->socket_flags = (int)request->arg[2];
    return true;
}

bool io_request_decode_call(long number, const long arg[6], struct io_request *request) {
    request->number = number;
    request->arg = arg;
    request->fd = (int)arg[0];
    request->iovecs = (const struct iovec *)arg[1];
    request->iovec_count = (size_t)arg[2];
    request->offset = -1;
    request->rw_flags = request->socket_flags = 0;
    request->control_size = 0;
    request->is_socket_call = request->has_address = false;
    request->direction = DIRECTION_READ;
    switch (number) {
    case __NR_write:
        request->direction = DIRECTION_WRITE;
        __attribute__((fallthrough));
    case __NR_read:
        decode_single_buffer(request);
        return true;
    case __NR_sendto:
        request->direction = DIRECTION_WRITE;
        __attribute__((fallthrough));
    case __NR_recvfrom:
        decode_single_buffer(request);
        request->is_socket_call = true;
        request->has_address = arg[4];
        request->socket_flags = (int)arg[3];
        return true;
    case __NR_sendmsg:
        request->direction = DIRECTION_WRITE;
        __attribute__((fallthrough));
    case __NR_recvmsg:
        return decode_message(request);
    case __NR_pread64:
        decode_single_buffer(request);
        __attribute__((fallthrough));
    case __NR_preadv:
        request->offset = arg[3];
        return arg[3] >= 0;
    case __NR_pwritev2:
        request->direction = DIRECTION_WRITE;
        __attribute__((fallthrough));
    case __NR_preadv2:
        request->offset = arg[3];
        request->rw_flags = (int)arg[5];
        return true;
    default:
        request->direction = number == __NR_writev ? DIRECTION_WRITE : DIRECTION_READ;
        return true;
    }
}

// Selects the remainder of the buffer that contains offset `bytes_done`, or, if that offset starts a buffer,
// that buffer and all later ones.
static NOINLINE bool find_remaining_iovecs(const struct io_request *request, size_t bytes_done,
                                           struct iovec *partial_iovec, const struct iovec **vector,
                                           size_t *count) {
    for (size_t i = 0; i < request->iovec_count; i++) {
        if (!user_read(partial_iovec, &request->iovecs[i]))
            return false;
        if (bytes_done < partial_iovec->iov_len) {
            *partial_iovec = (struct iovec){(char *)partial_iovec->iov_base + bytes_done,
                                            partial_iovec->iov_len - bytes_done};
            *vector = bytes_done ? partial_iovec : &request->iovecs[i];
            *count = bytes_done ? 1 : request->iovec_count - i;
            return true;
        }
        bytes_done -= partial_iovec->iov_len;
    }
    return false;
}

bool io_request_is_complete(const struct io_request *request, size_t bytes_done) {
    enum { MAX_RW_COUNT = 0x7ffff000 };
    struct iovec partial_iovec;
    const struct iovec *vector;
    size_t count;
    if (bytes_done >= MAX_RW_COUNT)
        return true;
    if (request->iovecs == &request->single_iovec)
        return bytes_done >= request->single_iovec.iov_len;
    return !find_remaining_iovecs(request, bytes_done, &partial_iovec, &vector, &count);
}

static void prepare_original_call(const struct io_request *request, int fd, int socket_flags,
                                  struct io_attempt *attempt) {
    const long *arg = request->arg;
    attempt->number = request->number;
    attempt->args = (struct syscall_args){{fd, arg[1], arg[2], arg[3], arg[4], arg[5]}};
    if (request->is_socket_call)
        attempt->args.values[request->iovecs == &request->single_iovec ? 3 : 2] |= socket_flags;
}

bool io_request_prepare_attempt(const struct io_request *request, const struct fd_entry *entry, int fd,
                                size_t bytes_done, bool is_blocking, struct io_attempt *attempt) {
    bool is_read = request->direction == DIRECTION_READ;
    int socket_flags = is_blocking ? 0 : MSG_DONTWAIT;
    const struct iovec *vector = request->iovecs;
    size_t count = request->iovec_count;
    // Only recvmsg reports the boundary that io_attempt_reached_boundary tests for.
    bool needs_message = bytes_done || (is_read && entry->socket_class == SOCKET_UNIX &&
                                        io_request_needs_full_length(request, entry));
    if (!bytes_done && (is_blocking || (request->is_socket_call && !needs_message))) {
        prepare_original_call(request, fd, socket_flags, attempt);
        return true;
    }
    if (bytes_done && !find_remaining_iovecs(request, bytes_done, &attempt->partial_iovec, &vector, &count))
        return false;

    // If a connection fails after a partial send, the kernel returns the count and raises no SIGPIPE.
    socket_flags |= request->socket_flags | (bytes_done && !is_read ? MSG_NOSIGNAL : 0);
    if ((entry->kind == FD_KIND_STREAM || request->is_socket_call) && needs_message) {
        attempt->message = (struct msghdr){.msg_iov = (struct iovec *)vector, .msg_iovlen = count};
        attempt->number = is_read ? __NR_recvmsg : __NR_sendmsg;
        attempt->args = (struct syscall_args){{fd, (long)&attempt->message, socket_flags}};
    } else if (entry->kind == FD_KIND_STREAM && vector == &request->single_iovec && request->offset < 0) {
        attempt->number = is_read ? __NR_recvfrom : __NR_sendto;
        attempt->args = (struct syscall_args){{fd, request->arg[1], request->arg[2], socket_flags}};
    } else if (is_blocking && request->offset < 0 && !request->rw_flags) {
        attempt->number = is_read ? __NR_readv : __NR_writev;
        attempt->args = (struct syscall_args){{fd, (long)vector, (long)count}};
    } else {
        long offset = request->offset < 0 ? request->offset : request->offset + (long)bytes_done;
        attempt->number = is_read ? __NR_preadv2 : __NR_pwritev2;
        attempt->args = (struct syscall_args){
            {fd, (long)vector, (long)count, offset, 0, request->rw_flags | (is_blocking ? 0 : RWF_NOWAIT)}};
    }
    return true;
}

void io_attempt_limit_size(struct io_attempt *attempt, size_t max_size) {
    attempt->partial_iovec.iov_len = MIN(attempt->partial_iovec.iov_len, max_size);
    if (attempt->args.values[1] == (long)&attempt->message) {
        attempt->message.msg_iov = &attempt->partial_iovec;
        attempt->message.msg_iovlen = 1;
    } else {
        attempt->args.values[1] = (long)&attempt->partial_iovec;
        attempt->args.values[2] = 1;
    }
}

bool io_request_needs_full_length(const struct io_request *request, const struct fd_entry *entry) {
    if (request->direction == DIRECTION_WRITE)
        return entry->kind == FD_KIND_STREAM || entry->kind == FD_KIND_PIPE ||
               entry->kind == FD_KIND_TERMINAL || entry->kind == FD_KIND_OTHER;
    return entry->kind == FD_KIND_STREAM &&
           (request->socket_flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && !request->control_size &&
           (entry->socket_class == SOCKET_TCP || (request->number == __NR_recvfrom && !request->has_address));
}
