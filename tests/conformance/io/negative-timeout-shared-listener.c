// An accepted socket inherits a negative SO_RCVTIMEO that a child, which was forked before the first thread,
// sets on the listener after an accept has waited.
#include "calls.h"

enum { LONG_WAIT_MS = 60 };

static long try_accept(long fd) {
    return accept(fd, NULL, NULL);
}

int main(void) {
    struct sockaddr_in address;
    int listener = open_tcp_listener(&address), request[2];
    REQUIRE(pipe(request) == 0);
    pid_t child = fork_checked();
    if (!child) {
        const struct timeval timeout = {-1, 0};
        close(request[1]);
        _exit(try_read_byte(request[0]) != 1 ||
              setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
    }
    struct call *call = start_call(try_accept, listener);
    sleep_ms(LONG_WAIT_MS);
    connect_tcp_socket(&address);
    REQUIRE(FINISH_CALL(call) >= 0);

    write_byte(request[1], 'x');
    wait_for_child(child, 0);
    connect_tcp_socket(&address);
    WAIT_UNTIL(poll(&(struct pollfd){listener, POLLIN}, 1, 0) == 1, "no connection arrived");
    EXPECT_ERRNO(FINISH_CALL(start_call(try_read_byte, try_accept(listener))), EAGAIN);
}
