// shutdown wakes the threads blocked on a socket: read returns 0, send returns its partial count or fails
// with EPIPE, and accept fails with EINVAL. ECONNRESET is reported once.
#include "calls.h"

static char data[8 << 20];

static long write_all(long fd) {
    return send((int)fd, data, sizeof data, MSG_NOSIGNAL);
}

static long accept_connection(long fd) {
    return accept((int)fd, NULL, NULL);
}

static long poll_for_hangup(long fd) {
    struct pollfd entry = {(int)fd, POLLRDHUP, 0};
    REQUIRE(poll(&entry, 1, -1) == 1);
    return entry.revents;
}

static void check_shutdown(void (*make_pair)(int[2])) {
    int fds[2];
    make_pair(fds);
    struct call *first = START_BLOCKED_CALL(try_read_byte, fds[0]),
                *second = START_BLOCKED_CALL(try_read_byte, fds[0]);
    REQUIRE(shutdown(fds[0], SHUT_RD) == 0 && FINISH_CALL(first) == 0 && FINISH_CALL(second) == 0);

    make_pair(fds);
    first = START_BLOCKED_CALL(poll_for_hangup, fds[0]);
    write_byte(fds[1], 0);
    EXPECT_BLOCKED(first);
    REQUIRE(shutdown(fds[1], SHUT_WR) == 0 && FINISH_CALL(first) == POLLRDHUP);

    make_pair(fds);
    set_socket_option(fds[1], SO_SNDBUF, 64 << 10);
    first = START_BLOCKED_CALL(write_all, fds[1]);
    WAIT_UNTIL(get_unread_bytes(fds[0]), "the write did not start");
    REQUIRE(shutdown(fds[1], SHUT_RDWR) == 0);
    long written = FINISH_CALL(first);
    REQUIRE(written > 0 && written == read_to_eof(fds[0]));
    EXPECT_ERRNO(write_all(fds[1]), EPIPE);

    make_pair(fds);
    write_byte(fds[0], 0);
    WAIT_UNTIL(get_unread_bytes(fds[1]), "the byte did not arrive");
    first = START_BLOCKED_CALL(try_read_byte, fds[0]);
    close(fds[1]);
    EXPECT_ERRNO(FINISH_CALL(first), ECONNRESET);
    REQUIRE(try_read_byte(fds[0]) == 0);
}

int main(void) {
    check_shutdown(open_unix_pair);
    check_shutdown(open_tcp_pair);
    struct sockaddr_in addr;
    int listener = open_tcp_listener(&addr);
    struct call *first = START_BLOCKED_CALL(accept_connection, listener),
                *second = START_BLOCKED_CALL(accept_connection, listener);
    REQUIRE(shutdown(listener, SHUT_RDWR) == 0);
    EXPECT_ERRNO(FINISH_CALL(first), EINVAL);
    EXPECT_ERRNO(FINISH_CALL(second), EINVAL);
}
