// Operations that read and write. One that releases a waiter does so in a single step of the kernel's, so
// that the result does not depend on when the waiter runs.
#include "operations.h"
#include "slots.h"
#include <netinet/tcp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/uio.h>

enum { PAGE_BYTES = 4096, MAX_SMALL_BYTES = 200, MESSAGE_COUNT = 2 };
enum method { METHOD_PLAIN, METHOD_VECTOR, METHOD_FLAGS, METHOD_SOCKET, METHOD_MESSAGE, METHOD_BATCH };

// The buffer of a TCP socket grows with time, and a UDP socket has none for sending.
#define FILLABLE_KINDS (1U << KIND_PIPE | UNIX_KINDS)

struct transfer {
    enum method method;
    int fd, flags;
    size_t size;
    struct iovec parts[2];
    struct mmsghdr messages[MESSAGE_COUNT];
};

static bool is_ready(const struct slot *slot, short events) {
    struct pollfd entry = {slot->fd, events};
    return poll(&entry, 1, 0) > 0 && entry.revents & events;
}

static void prepare_transfer(struct transfer *transfer, const struct slot *slot, size_t size) {
    bool is_socket_call = SOCKET_KINDS >> slot->kind & 1 ? get_random(2) : !get_random(20);
    size_t split = size < PAGE_BYTES ? get_random(size + 1) : PAGE_BYTES;
    *transfer = (struct transfer){
        .method = is_socket_call ? CHOOSE(METHOD_SOCKET, METHOD_SOCKET, METHOD_MESSAGE, METHOD_BATCH)
                                 : CHOOSE(METHOD_PLAIN, METHOD_PLAIN, METHOD_VECTOR, METHOD_FLAGS),
        .fd = slot->fd,
        .size = size,
        .parts = {{self->buffer, split}, {self->buffer + split, size - split}},
    };
    for (int i = 0; i < MESSAGE_COUNT; i++)
        transfer->messages[i].msg_hdr = (struct msghdr){.msg_iov = &transfer->parts[i], .msg_iovlen = 1};
    if (transfer->method == METHOD_MESSAGE)
        transfer->messages[0].msg_hdr.msg_iovlen = 2;
    if (transfer->method == METHOD_FLAGS)
        transfer->flags = CHOOSE(0, RWF_NOWAIT);
}

static long receive(struct transfer *transfer) {
    switch (transfer->method) {
    case METHOD_PLAIN:
        return read(transfer->fd, self->buffer, transfer->size);
    case METHOD_VECTOR:
        return readv(transfer->fd, transfer->parts, 2);
    case METHOD_FLAGS:
        return preadv2(transfer->fd, transfer->parts, 2, -1, transfer->flags);
    case METHOD_SOCKET:
        return recv(transfer->fd, self->buffer, transfer->size, transfer->flags);
    case METHOD_MESSAGE:
        return recvmsg(transfer->fd, &transfer->messages[0].msg_hdr, transfer->flags);
    default:
        return recvmmsg(transfer->fd, transfer->messages, MESSAGE_COUNT, transfer->flags, NULL);
    }
}

static long transmit(struct transfer *transfer) {
    switch (transfer->method) {
    case METHOD_PLAIN:
        return write(transfer->fd, self->buffer, transfer->size);
    case METHOD_VECTOR:
        return writev(transfer->fd, transfer->parts, 2);
    case METHOD_FLAGS:
        return pwritev2(transfer->fd, transfer->parts, 2, -1, transfer->flags);
    case METHOD_SOCKET:
        return send(transfer->fd, self->buffer, transfer->size, transfer->flags);
    case METHOD_MESSAGE:
        return sendmsg(transfer->fd, &transfer->messages[0].msg_hdr, transfer->flags);
    default:
        return sendmmsg(transfer->fd, transfer->messages, MESSAGE_COUNT, transfer->flags);
    }
}

static void log_transfer(const char *call_name, const struct slot *slot, const struct transfer *transfer) {
    log_slot(call_name, slot);
    log_text(" method %d size %zu flags %#x", transfer->method, transfer->size, transfer->flags);
}

// Reads what fill_slot and later writes have queued, but nothing that the blocked writer adds meanwhile.
static bool drain_slot(const struct slot *slot) {
    static char bytes[1 << 20];
    int size = 0;
    if (!(FILLABLE_KINDS >> slot->kind & 1) || !is_ready(slot, POLLIN) || ioctl(slot->fd, FIONREAD, &size) ||
        !size || (slot->kind != KIND_PIPE && slot->kind != KIND_UNIX_STREAM))
        return false;
    // The count includes urgent bytes, which read skips.
    size -= slot->kind == KIND_UNIX_STREAM ? MAX_SMALL_BYTES : 0;
    if (size <= 0)
        return false;
    log_slot("drain", slot);
    long result = log_result(read(slot->fd, bytes, size));
    log_text(" hash %x", hash_bytes(bytes, result > 0 ? result : 0));
    return true;
}

// A TCP read of zero bytes ends at any wake-up, and the delayed ACK of a FIN causes one.
static bool may_end_at_delayed_ack(const struct slot *slot, const struct transfer *transfer) {
    struct tcp_info info;
    socklen_t size = sizeof info;
    bool has_empty_read = !transfer->size || (transfer->method == METHOD_BATCH &&
                                              (!transfer->parts[0].iov_len || !transfer->parts[1].iov_len));
    return has_empty_read && slot->kind == KIND_TCP &&
           !getsockopt(slot->fd, IPPROTO_TCP, TCP_INFO, &info, &size) && info.tcpi_state != TCP_ESTABLISHED;
}

bool read_slot(void) {
    struct slot *slot = choose_open_slot(ALL_KINDS);
    if (!slot || !can_block())
        return false;
    struct worker *waiter = find_waiter(slot);
    if (waiter)
        return waiter->is_writing && drain_slot(slot);
    struct transfer transfer;
    prepare_transfer(&transfer, slot, CHOOSE(0, 1, 8, 8, 50, 128, 300, 300, BUFFER_BYTES));
    if (may_end_at_delayed_ack(slot, &transfer))
        return false;
    if (transfer.method >= METHOD_SOCKET)
        transfer.flags = CHOOSE(0, 0, MSG_DONTWAIT, MSG_PEEK, MSG_WAITALL, MSG_WAITALL, MSG_TRUNC, MSG_OOB,
                                MSG_PEEK | MSG_WAITALL, transfer.method == METHOD_BATCH ? MSG_WAITFORONE : 0);
    memset(self->buffer, 0, transfer.size);
    log_transfer("read", slot, &transfer);
    bool is_signalfd = slot->kind == KIND_SIGNALFD;
    if (is_signalfd)
        block_signalfd_set();
    begin_wait(slot, SO_RCVTIMEO);
    long result = log_result(receive(&transfer));
    for (long offset = 0; is_signalfd && offset < result; offset += sizeof(struct signalfd_siginfo))
        memset(self->buffer + offset + offsetof(struct signalfd_siginfo, ssi_pid), 0, sizeof(uint32_t));
    log_text(" hash %x flags %#x", hash_bytes(self->buffer, transfer.size),
             transfer.messages[0].msg_hdr.msg_flags);
    return true;
}

bool write_slot(void) {
    struct slot *slot = choose_open_slot(ALL_KINDS);
    if (!slot)
        return false;
    bool has_waiter = find_waiter(slot), must_not_block = has_waiter || !can_block();
    if (must_not_block && !is_ready(slot, POLLOUT))
        return false;
    size_t size = slot->kind == KIND_EVENTFD ? CHOOSE(8, 8, 8, 4) : get_random(MAX_SMALL_BYTES);
    if (!must_not_block && FILLABLE_KINDS >> slot->kind & 1 && !get_random(3))
        size = PAGE_BYTES * (1 + get_random(BUFFER_BYTES / PAGE_BYTES));
    struct transfer transfer;
    prepare_transfer(&transfer, slot, size);
    if (must_not_block && transfer.method == METHOD_BATCH)
        return false;
    if (transfer.method >= METHOD_SOCKET)
        transfer.flags = CHOOSE(0, 0, 0, MSG_DONTWAIT, MSG_NOSIGNAL, MSG_EOR, has_waiter ? 0 : MSG_OOB);
    for (size_t i = 0; i < size; i++)
        self->buffer[i] = slot->kind == KIND_EVENTFD && i ? 0 : get_random(256);
    log_transfer("write", slot, &transfer);
    self->is_writing = true;
    if (!must_not_block)
        begin_wait(slot, SO_SNDTIMEO);
    log_result(transmit(&transfer));
    return true;
}

bool fill_slot(void) {
    struct slot *slot = choose_open_slot(FILLABLE_KINDS);
    if (!slot || find_waiter(slot))
        return false;
    log_slot("fill", slot);
    memset(self->buffer, get_random(256), BUFFER_BYTES);
    long total = 0;
    if (slot->kind == KIND_PIPE)
        while (is_ready(slot, POLLOUT) && write(slot->fd, self->buffer, PAGE_BYTES) > 0)
            total++;
    else
        while (send(slot->fd, self->buffer, BUFFER_BYTES / 2, MSG_DONTWAIT) > 0)
            total++;
    log_result(total);
    return true;
}
