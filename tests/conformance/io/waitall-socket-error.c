// When a reset ends a partial MSG_WAITALL read, TCP keeps the error for the next call, and a UNIX socket does
// not.
#include "calls.h"

static char buffer[8];

// The peer closes with unread data, after it has sent one byte.
static void read_until_reset(const int pair[2]) {
    write_byte(pair[0], 'x');
    write_byte(pair[1], 'y');
    REQUIRE(poll(&(struct pollfd){pair[1], POLLIN}, 1, TIMEOUT_MS) == 1 && close(pair[1]) == 0);
    WAIT_UNTIL(poll(&(struct pollfd){pair[0]}, 1, 0) == 1, "the socket was not reset");
    REQUIRE(recv(pair[0], buffer, sizeof buffer, MSG_WAITALL) == 1);
}

static long receive_all(long fd) {
    return recv(fd, buffer, sizeof buffer, MSG_WAITALL);
}

int main(void) {
    start_idle_thread();
    int pair[2];
    // SO_RCVLOWAT takes the read out of goro's poller.
    for (int low_water_mark = 1; low_water_mark <= 2; low_water_mark++) {
        open_tcp_pair(pair);
        set_socket_option(pair[0], SO_RCVLOWAT, low_water_mark);
        read_until_reset(pair);
        EXPECT_ERRNO(send(pair[0], "x", 1, MSG_NOSIGNAL), ECONNRESET);
    }

    open_unix_pair(pair);
    write_byte(pair[0], 'x');
    write_byte(pair[1], 'y');
    struct call *call = start_call(receive_all, pair[0]);
    wait_until_asleep(call);
    REQUIRE(close(pair[1]) == 0 && FINISH_CALL(call) == 1);
    REQUIRE(read(pair[0], buffer, 1) == 0);
}
