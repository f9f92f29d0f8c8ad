// MSG_WAITALL accumulates data across sends and iovecs, until EOF or a timeout. MSG_PEEK blocks and consumes
// nothing. With both flags, TCP waits for the full count and a Unix socket does not.
#include "calls.h"

static char received[8];
static int fds[2];

static long receive_message(long flags) {
    struct iovec parts[] = {{received, 3}, {received + 3, 3}};
    memset(received, 0, sizeof received);
    return recvmsg(fds[0], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, (int)flags);
}

static void send_text(const char *text) {
    REQUIRE(write(fds[1], text, strlen(text)) > 0);
}

static void check_receive_flags(int is_tcp) {
    struct call *call = START_BLOCKED_CALL(receive_message, MSG_WAITALL);
    send_text("ab");
    EXPECT_BLOCKED(call);
    send_text("cd");
    EXPECT_BLOCKED(call);
    send_text("ef");
    REQUIRE(FINISH_CALL(call) == 6 && !strcmp(received, "abcdef"));

    call = START_BLOCKED_CALL(receive_message, MSG_PEEK);
    send_text("gh");
    REQUIRE(FINISH_CALL(call) == 2 && get_unread_bytes(fds[0]) == 2);
    call = start_call(receive_message, MSG_PEEK | MSG_WAITALL);
    if (is_tcp) {
        EXPECT_BLOCKED(call);
        send_text("ijkl");
    }
    REQUIRE(FINISH_CALL(call) > 0 && !strcmp(received, is_tcp ? "ghijkl" : "gh"));
    REQUIRE(receive_message(MSG_WAITALL | MSG_DONTWAIT) == (is_tcp ? 6 : 2));

    send_text("m");
    WAIT_UNTIL(get_unread_bytes(fds[0]), "the byte did not arrive");
    REQUIRE(setsockopt(fds[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 10000},
                       sizeof(struct timeval)) == 0);
    REQUIRE(receive_message(MSG_WAITALL) == 1);
    REQUIRE(setsockopt(fds[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0}, sizeof(struct timeval)) == 0);
    call = START_BLOCKED_CALL(receive_message, MSG_WAITALL);
    send_text("no");
    close(fds[1]);
    REQUIRE(FINISH_CALL(call) == 2 && !strcmp(received, "no"));
}

int main(void) {
    open_unix_pair(fds);
    check_receive_flags(0);
    open_tcp_pair(fds);
    check_receive_flags(1);
}
