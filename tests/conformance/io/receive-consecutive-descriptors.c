// The descriptors of one SCM_RIGHTS message get the lowest free numbers, also across FD_SETSIZE.
#include "calls.h"
#include <sys/resource.h>

enum { FD_COUNT = 40, FIRST_FD = FD_SETSIZE - FD_COUNT / 2 };

int main(void) {
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = 4UL * FD_SETSIZE;
    if (setrlimit(RLIMIT_NOFILE, &limit))
        return SKIP;
    start_idle_thread();
    int pair[2], fds[FD_COUNT];
    open_unix_pair(pair);
    for (int i = 0; i < FD_COUNT; i++)
        fds[i] = STDERR_FILENO;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fds)];
    } control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof fds), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), fds, sizeof fds);
    char byte = 'x';
    struct iovec data = {&byte, 1};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    REQUIRE(sendmsg(pair[0], &message, 0) == 1);

    for (int fd = 0; fd < FIRST_FD - 1;)
        REQUIRE((fd = dup(STDERR_FILENO)) >= 0);
    REQUIRE(recvmsg(pair[1], &message, 0) == 1);
    memcpy(fds, CMSG_DATA(&control.header), sizeof fds);
    for (int i = 0; i < FD_COUNT; i++)
        CHECK(fds[i] == FIRST_FD + i, "descriptor %d was installed as fd %d, expected %d", i, fds[i],
              FIRST_FD + i);
}
