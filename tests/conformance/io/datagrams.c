// Datagram boundaries are preserved, for empty datagrams too, even with MSG_WAITALL or SO_RCVLOWAT. sendto
// blocks while the destination's queue is full, and ECONNREFUSED wakes a blocked UDP receiver.
#include "calls.h"
#include <sys/un.h>

static struct sockaddr_un target = {.sun_family = AF_UNIX};
static socklen_t target_size = sizeof target;

static long receive_datagram(long fd) {
    return recv((int)fd, (char[8]){0}, 8, MSG_WAITALL | MSG_TRUNC);
}

static long send_with_flags(long fd, int flags) {
    return sendto((int)fd, "x", 1, flags, (struct sockaddr *)&target, target_size);
}

static long send_to_target(long fd) {
    return send_with_flags(fd, 0);
}

static void check_boundaries(int sender_fd, int receiver_fd) {
    static const int sizes[] = {3, 0, 20};
    set_socket_option(receiver_fd, SO_RCVLOWAT, 6);
    for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
        struct call *call = START_BLOCKED_CALL(receive_datagram, receiver_fd);
        REQUIRE(send(sender_fd, (char[20]){0}, sizes[i], 0) == sizes[i] && FINISH_CALL(call) == sizes[i]);
    }
}

static int bind_udp_socket(struct sockaddr_in *addr) {
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    socklen_t size = sizeof *addr;
    *addr = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    REQUIRE(bind(fd, (struct sockaddr *)addr, size) == 0 &&
            getsockname(fd, (struct sockaddr *)addr, &size) == 0);
    return fd;
}

int main(void) {
    int fds[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds) == 0);
    check_boundaries(fds[0], fds[1]);
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, fds) == 0);
    check_boundaries(fds[0], fds[1]);

    struct sockaddr_in local_address, remote_address;
    int local_fd = bind_udp_socket(&local_address), remote_fd = bind_udp_socket(&remote_address);
    REQUIRE(connect(local_fd, (struct sockaddr *)&remote_address, sizeof remote_address) == 0);
    check_boundaries(local_fd, remote_fd);
    // Once connected to itself, remote_fd keeps its port and rejects other senders.
    REQUIRE(connect(remote_fd, (struct sockaddr *)&remote_address, sizeof remote_address) == 0);
    struct call *call = START_BLOCKED_CALL(receive_datagram, local_fd);
    REQUIRE(send(local_fd, "x", 1, 0) == 1);
    EXPECT_ERRNO(FINISH_CALL(call), ECONNREFUSED);

    // An unconnected sender polls as writable even if the target's queue is full.
    int receiver = socket(AF_UNIX, SOCK_DGRAM, 0), sender;
    REQUIRE(bind(receiver, (struct sockaddr *)&target, sizeof target.sun_family) == 0);
    REQUIRE(getsockname(receiver, (struct sockaddr *)&target, &target_size) == 0);
    do
        REQUIRE((sender = socket(AF_UNIX, SOCK_DGRAM, 0)) >= 0);
    while (send_with_flags(sender, MSG_DONTWAIT) == 1 && close(sender) == 0);
    REQUIRE(errno == EAGAIN);
    call = START_BLOCKED_CALL(send_to_target, sender);
    REQUIRE(receive_datagram(receiver) == 1 && FINISH_CALL(call) == 1);
}
