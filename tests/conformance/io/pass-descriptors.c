// A descriptor sent with SCM_RIGHTS in a 1 MiB message is received once, as the lowest unused number. Even
// with MSG_WAITALL, recvmsg returns after the data that the descriptor was attached to.
#include "calls.h"

enum { BUFFER_BYTES = 1 << 20 };
union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};
static char data[BUFFER_BYTES], receive_buffer[BUFFER_BYTES];
static int fds[2], passed_pipe[2], received_count, received_fd;

static long send_with_descriptor(long size) {
    union control control = {
        {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){data, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.header), &passed_pipe[1], sizeof(int));
    return sendmsg(fds[1], &message, 0);
}

static long receive_message(long flags) {
    union control control;
    struct msghdr message = {.msg_iov = &(struct iovec){receive_buffer, BUFFER_BYTES},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    long n = recvmsg(fds[0], &message, (int)flags);
    REQUIRE(n > 0 && !(message.msg_flags & MSG_CTRUNC));
    if (message.msg_controllen) {
        memcpy(&received_fd, CMSG_DATA(&control.header), sizeof(int));
        received_count++;
    }
    return n;
}

int main(void) {
    open_unix_pair(fds);
    REQUIRE(pipe(passed_pipe) == 0);
    set_socket_option(fds[1], SO_SNDBUF, 64 << 10);
    int lowest_fd = dup(fds[0]);
    close(lowest_fd);
    struct call *call = START_BLOCKED_CALL(send_with_descriptor, BUFFER_BYTES);
    for (long total = 0; total < BUFFER_BYTES;)
        total += receive_message(0);
    REQUIRE(FINISH_CALL(call) == BUFFER_BYTES);
    CHECK(received_count == 1 && received_fd == lowest_fd, "%d descriptors were received, the last as %d",
          received_count, received_fd);
    write_byte(received_fd, 'p');
    REQUIRE(read_byte(passed_pipe[0]) == 'p');

    call = START_BLOCKED_CALL(receive_message, MSG_WAITALL);
    write_byte(fds[1], 0);
    EXPECT_BLOCKED(call);
    REQUIRE(send_with_descriptor(5) == 5 && FINISH_CALL(call) == 6 && received_count == 2);
}
