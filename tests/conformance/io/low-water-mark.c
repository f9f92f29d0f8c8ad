// A blocking receive waits until SO_RCVLOWAT bytes are available or the peer closes. On TCP, poll does too. A
// nonblocking or smaller receive returns the available bytes.
#include "calls.h"

enum { LOW_WATER_MARK = 10 };

static long receive_bytes(long fd) {
    return read((int)fd, (char[100]){0}, 100);
}

static long poll_for_input(long fd) {
    return poll(&(struct pollfd){(int)fd, POLLIN, 0}, 1, -1);
}

static void send_bytes(int fd, int count) {
    REQUIRE(write(fd, (char[LOW_WATER_MARK]){0}, count) == count);
}

static void check_socket_pair(const int fds[2], int is_tcp) {
    char buffer[100];
    set_socket_option(fds[0], SO_RCVLOWAT, LOW_WATER_MARK);
    struct call *call = START_BLOCKED_CALL(receive_bytes, fds[0]);
    send_bytes(fds[1], 4);
    EXPECT_BLOCKED(call);
    send_bytes(fds[1], LOW_WATER_MARK);
    REQUIRE(FINISH_CALL(call) == LOW_WATER_MARK + 4);

    send_bytes(fds[1], 4);
    WAIT_UNTIL(get_unread_bytes(fds[0]) == 4, "the bytes did not arrive");
    REQUIRE(read(fds[0], buffer, 2) == 2 && recv(fds[0], buffer, sizeof buffer, MSG_DONTWAIT) == 2);

    send_bytes(fds[1], 3);
    struct call *poller = is_tcp ? START_BLOCKED_CALL(poll_for_input, fds[0]) : NULL;
    call = START_BLOCKED_CALL(receive_bytes, fds[0]);
    close(fds[1]);
    REQUIRE(FINISH_CALL(call) == 3 && (!poller || FINISH_CALL(poller) == 1));
}

int main(void) {
    int fds[2];
    open_unix_pair(fds);
    check_socket_pair(fds, 0);
    open_tcp_pair(fds);
    check_socket_pair(fds, 1);
}
