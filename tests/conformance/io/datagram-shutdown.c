// A blocking receive on a datagram socket returns 0 once the socket is shut down for reading, although a
// receive with MSG_DONTWAIT still fails with EAGAIN.
#include "calls.h"

static long receive_byte(long fd) {
    char byte;
    return recv((int)fd, &byte, 1, 0);
}

static void shut_down_during_receive(int fd) {
    struct call *call = START_BLOCKED_CALL(receive_byte, fd);
    shutdown(fd, SHUT_RDWR); // without a peer it fails with ENOTCONN, but still takes effect
    REQUIRE(FINISH_CALL(call) == 0);
    REQUIRE(FINISH_CALL(start_call(try_read_byte, fd)) == 0);
    char byte;
    EXPECT_ERRNO(recv(fd, &byte, 1, MSG_DONTWAIT), EAGAIN);
}

int main(void) {
    const struct sockaddr_in addr = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int udp = socket(AF_INET, SOCK_DGRAM, 0);
    REQUIRE(udp >= 0 && bind(udp, (const struct sockaddr *)&addr, sizeof addr) == 0);
    shut_down_during_receive(udp);

    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    shut_down_during_receive(pair[0]);
}
