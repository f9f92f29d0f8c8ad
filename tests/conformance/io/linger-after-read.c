// If a socket with SO_LINGER is closed during a blocked read, the reader lingers when its read ends. Other
// threads can duplicate and close descriptors meanwhile.
#include "calls.h"

static long duplicate_and_close(long fd) {
    enum { FREE_FD = 200 };
    return dup2((int)fd, FREE_FD) == FREE_FD ? close(FREE_FD) : -1;
}

static void expect_progress_during_linger(void) {
    int fds[2];
    open_tcp_pair(fds);
    set_socket_option(fds[0], SO_RCVBUF, 64 << 10);
    set_socket_option(fds[1], SO_SNDBUF, 200 << 10);
    REQUIRE(setsockopt(fds[1], SOL_SOCKET, SO_LINGER, &(struct linger){1, LONG_TIMEOUT_S},
                       sizeof(struct linger)) == 0);
    long sent_bytes = fill_until_blocking(fds[1]);
    struct call *reader = START_BLOCKED_CALL(try_read_byte, fds[1]);
    sleep_ms(100);
    REQUIRE(close(fds[1]) == 0);
    write_byte(fds[0], 'x');
    sleep_ms(50);
    REQUIRE(FINISH_CALL(start_call(duplicate_and_close, fds[0])) == 0);
    REQUIRE(read_to_eof(fds[0]) == sent_bytes);
    REQUIRE(FINISH_CALL(reader) == 1);
}

int main(void) {
    expect_progress_during_linger();
}
