// On a UNIX stream socket, recv with MSG_WAITALL returns at the end of a message that carries
// SCM_RIGHTS, even with fewer bytes than requested.
#include "check.h"

static void fail_on_timeout(long timeout_ms) {
    sleep_ms(timeout_ms);
    FAIL("recv with MSG_WAITALL is still blocked %ld ms after an SCM_RIGHTS message, expected 1 byte",
         timeout_ms);
}

static void send_descriptor(int socket_fd, int fd) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct iovec data = {"x", 1};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    REQUIRE(sendmsg(socket_fd, &message, 0) == 1);
}

int main(void) {
    start_thread(fail_on_timeout, 1000);
    int fds[2];
    open_unix_pair(fds);
    send_descriptor(fds[1], open("/dev/null", O_RDONLY));
    char buffer[2];
    long result = recv(fds[0], buffer, sizeof buffer, MSG_WAITALL);
    CHECK(result == 1, "recv with MSG_WAITALL returned %ld (errno %d), expected 1", result, errno);
}
