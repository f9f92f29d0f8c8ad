// A recvmsg that waits for MSG_WAITALL or SO_RCVLOWAT is not shortened while another thread names the caller
// as the owner of a descriptor, even if it peeks or has a control buffer.
#include "interruption.h"

ALLOW_LOCKED_THREADS(1, "F_SETOWN_EX names a kernel thread");

enum { MESSAGE_BYTES = 3 };

static char data[2 * MESSAGE_BYTES];
static union {
    struct cmsghdr header;
    char bytes[128];
} control;
static struct iovec part;
static struct msghdr message;
static int receive_flags;

static long receive_message(long fd) {
    return recvmsg(fd, &message, receive_flags);
}

// Returns a call that has been interrupted with the bytes "a" and "b".
static struct call *start_partial_receive(const int pair[2], int flags) {
    memset(data, 0, sizeof data);
    part = (struct iovec){data, flags & MSG_WAITALL ? MESSAGE_BYTES : sizeof data};
    message = (struct msghdr){
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    receive_flags = flags;
    struct call *call = start_call(receive_message, pair[0]);
    for (int i = 0; i < MESSAGE_BYTES - 1; i++) {
        write_byte(pair[1], 'a' + i);
        interrupt_blocked_call(call);
    }
    return call;
}

static void expect_data(struct call *call, const char *expected) {
    long result = FINISH_CALL(call);
    CHECK(result == strlen(expected) && !strcmp(data, expected),
          "recvmsg with flags %#x returned %ld and \"%s\", expected \"%s\"", receive_flags, result, data,
          expected);
}

static void check_peek(int flags) {
    int pair[2];
    open_tcp_pair(pair);
    if (!(flags & MSG_WAITALL))
        set_socket_option(pair[0], SO_RCVLOWAT, MESSAGE_BYTES);
    struct call *call = start_partial_receive(pair, flags);
    write_byte(pair[1], 'c');
    expect_data(call, "abc");
    REQUIRE(get_unread_bytes(pair[0]) == MESSAGE_BYTES && !message.msg_controllen);
}

static long receive_batch(long fd) {
    struct mmsghdr batch = {.msg_hdr = {.msg_iov = &(struct iovec){data, MESSAGE_BYTES}, .msg_iovlen = 1}};
    return recvmmsg(fd, &batch, 1, receive_flags, NULL) == 1 ? (long)batch.msg_len : -1;
}

static void check_batch(int flags) {
    int pair[2];
    open_tcp_pair(pair);
    memset(data, 0, sizeof data);
    receive_flags = flags;
    struct call *call = start_call(receive_batch, pair[0]);
    for (int i = 0; i < MESSAGE_BYTES; i++) {
        interrupt_blocked_call(call);
        write_byte(pair[1], 'a' + i);
    }
    expect_data(call, "abc");
}

static void check_descriptor_in_last_part(void) {
    int pair[2];
    open_unix_pair(pair);
    struct call *call = start_partial_receive(pair, MSG_WAITALL);
    struct {
        struct cmsghdr header;
        int fd;
    } rights = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}, STDERR_FILENO};
    const struct msghdr sent = {.msg_iov = &(struct iovec){"c", 1},
                                .msg_iovlen = 1,
                                .msg_control = &rights,
                                .msg_controllen = sizeof rights};
    REQUIRE(sendmsg(pair[1], &sent, 0) == 1);
    expect_data(call, "abc");
    REQUIRE(message.msg_controllen == sizeof rights && control.header.cmsg_type == SCM_RIGHTS);
    memcpy(&rights, &control, sizeof rights);
    REQUIRE(close(rights.fd) == 0);
}

enum ending { SAME_SENDER, OTHER_SENDER, END_OF_FILE };

static void check_credentials(enum ending ending) {
    int pair[2];
    open_unix_pair(pair);
    set_socket_option(pair[0], SO_PASSCRED, 1);
    struct call *call = start_partial_receive(pair, MSG_WAITALL);
    if (ending == SAME_SENDER) {
        write_byte(pair[1], 'c');
    } else if (ending == END_OF_FILE) {
        REQUIRE(shutdown(pair[1], SHUT_WR) == 0);
    } else {
        pid_t child = fork_checked();
        if (!child)
            _exit(try_write_byte(pair[1]) != 1);
        wait_for_child(child, 0);
    }
    expect_data(call, ending == SAME_SENDER ? "abc" : "ab");
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
    REQUIRE(message.msg_controllen == CMSG_SPACE(sizeof sender) && sender.pid == getpid());
}

int main(void) {
    check_peek(MSG_PEEK | MSG_WAITALL);
    check_peek(MSG_PEEK);
    check_batch(MSG_WAITALL);
    check_batch(MSG_PEEK | MSG_WAITALL);
    check_descriptor_in_last_part();
    check_credentials(SAME_SENDER);
    check_credentials(END_OF_FILE);
    check_credentials(OTHER_SENDER);
}
