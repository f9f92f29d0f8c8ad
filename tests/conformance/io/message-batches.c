// A blocking recvmmsg waits for vlen messages, or for one with MSG_WAITFORONE, and returns the partial count
// when a signal interrupts it. sendmmsg blocks until all vlen messages are sent.
#include "calls.h"

enum { BATCH_SIZE = 40, BUFFER_BYTES = 16 << 10 };
static struct mmsghdr messages[BATCH_SIZE];
static char data[BUFFER_BYTES];
static int fds[2];

static long receive_three_messages(long flags) {
    return recvmmsg(fds[0], messages, 3, (int)flags, NULL);
}

static long send_batch(long id) {
    return sendmmsg(fds[1], messages, BATCH_SIZE, 0);
}

static void send_message(int size) {
    REQUIRE(send(fds[1], "abc", size, 0) == size);
}

int main(void) {
    static struct iovec data_iovec = {data, BUFFER_BYTES};
    for (int i = 0; i < BATCH_SIZE; i++)
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &data_iovec, .msg_iovlen = 1};
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds) == 0);

    struct call *call = start_call(receive_three_messages, 0);
    for (int size = 1; size <= 3; size++) {
        EXPECT_BLOCKED(call);
        send_message(size);
    }
    REQUIRE(FINISH_CALL(call) == 3 && messages[0].msg_len == 1 && messages[1].msg_len == 2 &&
            messages[2].msg_len == 3);
    call = START_BLOCKED_CALL(receive_three_messages, MSG_WAITFORONE);
    send_message(2);
    REQUIRE(FINISH_CALL(call) == 1 && messages[0].msg_len == 2);

    install_handler(SIGUSR1, noop_handler, 0);
    call = START_BLOCKED_CALL(receive_three_messages, 0);
    send_message(1);
    WAIT_UNTIL(!get_unread_bytes(fds[0]), "the first message was not received");
    REQUIRE(INTERRUPT_CALL(call, SIGUSR1) == 1);

    // A signal does not end a batch while its messages have data.
    open_tcp_pair(fds);
    send_message(1);
    WAIT_UNTIL(get_unread_bytes(fds[0]), "no data arrived");
    call = START_BLOCKED_CALL(receive_three_messages, MSG_PEEK | MSG_WAITALL);
    REQUIRE(INTERRUPT_CALL(call, SIGUSR1) == 3);

    for (int is_stream = 0; is_stream < 2; is_stream++) {
        REQUIRE(socketpair(AF_UNIX, is_stream ? SOCK_STREAM : SOCK_SEQPACKET, 0, fds) == 0);
        set_socket_option(fds[1], SO_SNDBUF, BUFFER_BYTES + 5000);
        call = START_BLOCKED_CALL(send_batch, 0);
        struct call *reader = start_call(read_to_eof, fds[0]);
        REQUIRE(FINISH_CALL(call) == BATCH_SIZE && close(fds[1]) == 0 &&
                FINISH_CALL(reader) == (long)BATCH_SIZE * BUFFER_BYTES);
        for (int i = 0; i < BATCH_SIZE; i++)
            REQUIRE(messages[i].msg_len == BUFFER_BYTES);
    }
}
