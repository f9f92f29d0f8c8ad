// The error that ends a partial transfer is reported by the next call, and a recvmmsg fills its messages,
// even while another thread names the caller as the owner of a descriptor.
#include "interruption.h"

ALLOW_LOCKED_THREADS(1, "F_SETOWN_EX names a kernel thread");

enum { MESSAGE_BYTES = 3, MESSAGE_COUNT = 2, LOW_WATER_MARK = 8, WRITE_BYTES = 1 << 20, BUFFER_BYTES = 4096 };
enum { BATCH_COUNT = 200, PAUSE_US = 20 };

static char data[WRITE_BYTES];
static struct iovec parts[MESSAGE_COUNT];
static struct mmsghdr messages[MESSAGE_COUNT];
static int receive_flags;

static long receive_bytes(long fd) {
    return recv(fd, data, 2 * LOW_WATER_MARK, receive_flags);
}

static long receive_batch(long fd) {
    return recvmmsg(fd, messages, MESSAGE_COUNT, receive_flags, NULL);
}

static long send_bytes(long fd) {
    return send(fd, data, WRITE_BYTES, MSG_NOSIGNAL);
}

static void prepare_messages(size_t size, int flags) {
    memset(data, 0, MESSAGE_COUNT * MESSAGE_BYTES + 1);
    for (int i = 0; i < MESSAGE_COUNT; i++) {
        parts[i] = (struct iovec){data + i * size, size};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &parts[i], .msg_iovlen = 1}};
    }
    receive_flags = flags;
}

// Makes goro wait for the socket in the kernel.
static void exclude_from_poller(int fd) {
    set_socket_option(fd, SO_RCVLOWAT, 2);
}

static void reset_connection(int fd) {
    REQUIRE(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)) == 0);
    REQUIRE(close(fd) == 0);
}

static void check_reset_after_read(long (*function)(long), int byte_count, long expected_result) {
    int pair[2];
    open_tcp_pair(pair);
    if (function == receive_bytes)
        exclude_from_poller(pair[0]);
    prepare_messages(MESSAGE_BYTES, MSG_WAITALL);
    REQUIRE(write(pair[1], "abc", byte_count) == byte_count);
    WAIT_UNTIL(get_unread_bytes(pair[0]), "no data arrived");
    struct call *call = start_call(function, pair[0]);
    WAIT_UNTIL(!get_unread_bytes(pair[0]), "the call did not read the data");
    interrupt_blocked_call(call);
    reset_connection(pair[1]);
    REQUIRE(FINISH_CALL(call) == expected_result);
    EXPECT_ERRNO(try_read_byte(pair[0]), ECONNRESET);
    REQUIRE(try_read_byte(pair[0]) == 0);
}

static void check_reset_after_write(int is_interrupted) {
    int pair[2];
    open_tcp_pair(pair);
    set_socket_option(pair[0], SO_SNDBUF, BUFFER_BYTES);
    set_socket_option(pair[1], SO_RCVBUF, BUFFER_BYTES);
    if (is_interrupted)
        exclude_from_poller(pair[0]);
    struct call *call = start_call(send_bytes, pair[0]);
    WAIT_UNTIL(get_unread_bytes(pair[1]), "no data arrived");
    if (is_interrupted)
        interrupt_blocked_call(call);
    reset_connection(pair[1]);
    REQUIRE(FINISH_CALL(call) > 0);
    EXPECT_ERRNO(send_bytes(pair[0]), ECONNRESET);
    EXPECT_ERRNO(send_bytes(pair[0]), EPIPE);
}

static void check_low_water_mark(void) {
    int pair[2];
    open_tcp_pair(pair);
    set_socket_option(pair[0], SO_RCVLOWAT, LOW_WATER_MARK);
    receive_flags = 0;
    struct call *call = start_call(receive_bytes, pair[0]);
    wait_until_asleep(call);
    for (int i = 0; i < 2; i++) {
        interrupt_blocked_call(call);
        REQUIRE(write(pair[1], "abcd", LOW_WATER_MARK / 2) == LOW_WATER_MARK / 2);
    }
    REQUIRE(FINISH_CALL(call) == LOW_WATER_MARK);
}

static void check_empty_messages(void) {
    int pair[2];
    open_tcp_pair(pair);
    prepare_messages(0, 0);
    struct call *call = start_call(receive_batch, pair[0]);
    wait_until_asleep(call);
    interrupt_blocked_call(call);
    write_byte(pair[1], 'x');
    REQUIRE(FINISH_CALL(call) == MESSAGE_COUNT);
}

static void check_control_buffers(void) {
    static struct cmsghdr controls[MESSAGE_COUNT][4];
    int pair[2];
    open_unix_pair(pair);
    set_socket_option(pair[0], SO_PASSCRED, 1);
    prepare_messages(MESSAGE_BYTES, MSG_WAITALL);
    for (int i = 0; i < MESSAGE_COUNT; i++) {
        messages[i].msg_hdr.msg_control = controls[i];
        messages[i].msg_hdr.msg_controllen = sizeof controls[i];
    }
    struct call *call = start_call(receive_batch, pair[0]);
    for (int i = 0; i < MESSAGE_COUNT * MESSAGE_BYTES; i++) {
        interrupt_blocked_call(call);
        write_byte(pair[1], 'a' + i);
    }
    REQUIRE(FINISH_CALL(call) == MESSAGE_COUNT && !strcmp(data, "abcdef"));
    for (int i = 0; i < MESSAGE_COUNT; i++)
        REQUIRE(messages[i].msg_len == MESSAGE_BYTES && controls[i]->cmsg_type == SCM_CREDENTIALS &&
                messages[i].msg_hdr.msg_controllen == CMSG_SPACE(sizeof(struct ucred)));
}

static long receive_batches(long fd) {
    for (int i = 0; i < BATCH_COUNT; i++) {
        prepare_messages(MESSAGE_BYTES, MSG_WAITALL);
        REQUIRE(receive_batch(fd) == MESSAGE_COUNT);
        CHECK(!strcmp(data, "abcdef"), "batch %d has a message that ended early", i);
    }
    return 0;
}

static long send_batches_bytewise(long fd) {
    for (int i = 0; i < BATCH_COUNT * MESSAGE_COUNT * MESSAGE_BYTES; i++) {
        write_byte(fd, 'a' + i % (MESSAGE_COUNT * MESSAGE_BYTES));
        usleep(PAUSE_US);
    }
    return 0;
}

// The kernel ends a message at an interruption, and would put data that has just arrived in the next one.
static void check_data_during_interruption(void) {
    int pair[2];
    open_unix_pair(pair);
    struct call *receiver = start_call(receive_batches, pair[0]);
    struct call *sender = start_call(send_batches_bytewise, pair[1]);
    for (; !is_call_done(receiver); usleep(PAUSE_US))
        interrupt_call(receiver);
    REQUIRE(FINISH_CALL(receiver) == 0 && FINISH_CALL(sender) == 0);
}

int main(void) {
    check_reset_after_read(receive_bytes, 1, 1);
    check_reset_after_read(receive_batch, 1, 1);
    check_reset_after_read(receive_batch, MESSAGE_BYTES, 1);
    check_reset_after_write(0);
    check_reset_after_write(1);
    check_low_water_mark();
    check_empty_messages();
    check_control_buffers();
    check_data_during_interruption();
}
