// With exactly one descriptor number free below RLIMIT_NOFILE, recvmsg installs an SCM_RIGHTS
// descriptor on that number and does not set MSG_CTRUNC.
#include "check.h"
#include <sys/resource.h>

enum { DESCRIPTOR_LIMIT = 64, LAST_FD = DESCRIPTOR_LIMIT - 1 };

static void pass_descriptor(long index) {
    (void)index;
    int fds[2], fd = open("/dev/null", O_RDONLY);
    open_unix_pair(fds);
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    char byte = 'x';
    struct iovec data = {&byte, 1};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    REQUIRE(sendmsg(fds[1], &message, 0) == 1);

    for (int copy = 0; copy < LAST_FD - 1;)
        REQUIRE((copy = dup(fd)) >= 0);
    REQUIRE(recvmsg(fds[0], &message, MSG_DONTWAIT) == 1);
    CHECK(!(message.msg_flags & MSG_CTRUNC), "recvmsg set MSG_CTRUNC although fd %d is free", LAST_FD);
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    CHECK(fd == LAST_FD, "recvmsg installed fd %d, expected %d", fd, LAST_FD);
}

int main(void) {
    for (int fd = 3; fd < DESCRIPTOR_LIMIT; fd++)
        close(fd);
    struct rlimit limit = {DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    run_threads(1, pass_descriptor);
}
