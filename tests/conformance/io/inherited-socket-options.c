// A negative SO_RCVTIMEO, which makes reads fail at once, applies to every descriptor of the socket, whether
// it was duplicated before or after setsockopt, and to the sockets that a listener accepts.
#include "calls.h"

static void set_negative_timeout(int fd) {
    REQUIRE(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){-1, 0}, sizeof(struct timeval)) == 0);
}

static void expect_eagain(int fd) {
    EXPECT_ERRNO(FINISH_CALL(start_call(try_read_byte, fd)), EAGAIN);
}

int main(void) {
    start_idle_thread();
    int pair[2];
    open_unix_pair(pair);
    int copy = dup(pair[0]);
    set_negative_timeout(copy);
    expect_eagain(pair[0]);
    set_negative_timeout(pair[1]);
    expect_eagain(dup(pair[1]));

    struct sockaddr_in address;
    int listener = open_tcp_listener(&address);
    set_negative_timeout(listener);
    connect_tcp_socket(&address);
    REQUIRE(poll(&(struct pollfd){listener, POLLIN}, 1, TIMEOUT_MS) == 1);
    expect_eagain(accept(listener, NULL, NULL));
}
