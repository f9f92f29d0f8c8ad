// With SO_LINGER, close blocks until the peer has received the data, and other threads run meanwhile.
#include "calls.h"

static long close_socket(long fd) {
    return close((int)fd);
}

int main(void) {
    enum { SOCKET_COUNT = 10 };
    int fds[SOCKET_COUNT][2];
    long sent_bytes[SOCKET_COUNT];
    struct call *calls[SOCKET_COUNT];
    for (int i = 0; i < SOCKET_COUNT; i++) {
        open_tcp_pair(fds[i]);
        set_socket_option(fds[i][0], SO_RCVBUF, 64 << 10);
        set_socket_option(fds[i][1], SO_SNDBUF, 200 << 10);
        REQUIRE(setsockopt(fds[i][1], SOL_SOCKET, SO_LINGER, &(struct linger){1, LONG_TIMEOUT_S},
                           sizeof(struct linger)) == 0);
        sent_bytes[i] = fill_until_blocking(fds[i][1]);
    }
    for (int i = 0; i < SOCKET_COUNT; i++)
        calls[i] = START_BLOCKED_CALL(close_socket, fds[i][1]);
    for (int i = 0; i < SOCKET_COUNT; i++)
        REQUIRE(read_to_eof(fds[i][0]) == sent_bytes[i]);
    for (int i = 0; i < SOCKET_COUNT; i++)
        REQUIRE(FINISH_CALL(calls[i]) == 0);
}
