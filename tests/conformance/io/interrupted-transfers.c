// A blocked transfer is not shortened, and keeps its file, while another thread names the caller as the owner
// of a descriptor.
#include "interruption.h"
#include <termios.h>

ALLOW_LOCKED_THREADS(1, "F_SETOWN_EX names a kernel thread");

enum { MIN_READ_BYTES = 3, LARGE_BYTES = 1 << 20 };

static char buffer[LARGE_BYTES];
static struct iovec whole_buffer = {buffer, sizeof buffer};
static struct mmsghdr messages[2] = {{{.msg_iov = &whole_buffer, .msg_iovlen = 1}},
                                     {{.msg_iov = &whole_buffer, .msg_iovlen = 1}}};

static long receive_batch(long fd) {
    return recvmmsg(fd, messages, ARRAY_SIZE(messages), 0, NULL);
}

static long send_batch(long fd) {
    return sendmmsg(fd, messages, ARRAY_SIZE(messages), 0);
}

static long read_buffer(long fd) {
    return read(fd, buffer, sizeof buffer);
}

static long receive_whole_message(long fd) {
    struct iovec part = {buffer, MIN_READ_BYTES};
    return recvmsg(fd, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, MSG_WAITALL);
}

// `function` must wait for `count` one-byte writes, and return that count.
static void expect_count(long (*function)(long), int fd, int peer_fd, int count) {
    struct call *call = start_call(function, fd);
    for (int i = 0; i < count; i++) {
        interrupt_blocked_call(call);
        write_byte(peer_fd, 'x');
    }
    long result = FINISH_CALL(call);
    CHECK(result == count, "a call returned %ld (errno %d), expected %d", result, errno, count);
}

static void check_sockets(void) {
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    expect_count(receive_batch, pair[0], pair[1], ARRAY_SIZE(messages));
    EXPECT_ERRNO(recv(pair[0], buffer, 1, MSG_DONTWAIT), EAGAIN);
    open_unix_pair(pair);
    expect_count(receive_whole_message, pair[0], pair[1], MIN_READ_BYTES);
    set_socket_option(pair[0], SO_RCVLOWAT, MIN_READ_BYTES);
    expect_count(read_buffer, pair[0], pair[1], MIN_READ_BYTES);
}

static long receive_nothing(long fd) {
    return recv(fd, buffer, 0, 0);
}

static void check_empty_read(void) {
    int pair[2];
    open_tcp_pair(pair);
    struct call *call = start_call(receive_nothing, pair[0]);
    interrupt_blocked_call(call);
    write_byte(pair[1], 'x');
    REQUIRE(FINISH_CALL(call) == 0);
}

static void check_sent_batch(void) {
    int pair[2];
    open_unix_pair(pair);
    struct call *call = start_call(send_batch, pair[0]);
    interrupt_blocked_call(call);
    static char received[2 * LARGE_BYTES];
    REQUIRE(recv(pair[1], received, sizeof received, MSG_WAITALL) == sizeof received);
    REQUIRE(FINISH_CALL(call) == 2 && messages[0].msg_len == LARGE_BYTES &&
            messages[1].msg_len == LARGE_BYTES);
}

static void check_terminal(void) {
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0)
        exit(SKIP);
    REQUIRE(grantpt(master) == 0 && unlockpt(master) == 0);
    int terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
    struct termios settings;
    REQUIRE(tcgetattr(terminal, &settings) == 0);
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = MIN_READ_BYTES;
    REQUIRE(tcsetattr(terminal, TCSANOW, &settings) == 0);
    expect_count(read_buffer, terminal, master, MIN_READ_BYTES);
}

// SO_PASSCRED takes the read out of goro's poller.
static void check_closed_descriptor(void) {
    int pair[2];
    open_unix_pair(pair);
    set_socket_option(pair[0], SO_PASSCRED, 1);
    struct call *call = start_call(try_read_byte, pair[0]);
    wait_until_asleep(call);
    REQUIRE(close(pair[0]) == 0);
    interrupt_blocked_call(call);
    write_byte(pair[1], 'x');
    REQUIRE(FINISH_CALL(call) == 1);
}

int main(void) {
    check_sockets();
    check_empty_read();
    check_sent_batch();
    check_closed_descriptor();
    check_terminal();
}
