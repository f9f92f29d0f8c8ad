// poll accepts duplicate, negative, closed and unpollable descriptors, and 200 at once, and always reports
// POLLHUP. poll and select wake for urgent data, and not for events that were not requested.
#include "calls.h"

enum { FD_COUNT = 200 };
static struct pollfd poll_fds[FD_COUNT];

static long poll_entries(long count) {
    return poll(poll_fds, count, -1);
}

static long select_urgent(long fd) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    return select((int)fd + 1, NULL, NULL, &set, NULL);
}

int main(void) {
    int fds[FD_COUNT][2];
    for (int i = 0; i < FD_COUNT; i++) {
        open_unix_pair(fds[i]);
        poll_fds[i] = (struct pollfd){fds[i][0], POLLIN, -1};
    }
    poll_fds[0].fd = -1;
    poll_fds[1].fd = fds[FD_COUNT - 1][0];
    struct call *call = START_BLOCKED_CALL(poll_entries, FD_COUNT);
    write_byte(fds[FD_COUNT - 1][1], 0);
    REQUIRE(FINISH_CALL(call) >= 1 && poll_entries(FD_COUNT) == 2);
    for (int i = 0; i < FD_COUNT; i++)
        REQUIRE(poll_fds[i].revents == (i == 1 || i == FD_COUNT - 1 ? POLLIN : 0));

    poll_fds[0] = (struct pollfd){fds[2][0], 0, 0};
    poll_fds[1] = (struct pollfd){open("/dev/null", O_RDONLY), POLLPRI, 0};
    call = START_BLOCKED_CALL(poll_entries, 2);
    write_byte(fds[2][1], 0);
    EXPECT_BLOCKED(call);
    close(fds[2][1]);
    REQUIRE(FINISH_CALL(call) == 1 && poll_fds[0].revents == POLLHUP);

    poll_fds[0] = (struct pollfd){fds[2][1], POLLIN, 0};
    poll_fds[1].events = POLLIN;
    REQUIRE(poll_entries(2) == 2 && poll_fds[0].revents == POLLNVAL && poll_fds[1].revents == POLLIN);
    EXPECT_ERRNO(select_urgent(fds[2][1]), EBADF);

    open_tcp_pair(fds[0]);
    poll_fds[0] = (struct pollfd){fds[0][0], POLLPRI, 0};
    call = START_BLOCKED_CALL(poll_entries, 1);
    struct call *select_call = START_BLOCKED_CALL(select_urgent, fds[0][0]);
    write_byte(fds[0][1], 0);
    EXPECT_BLOCKED(call);
    EXPECT_BLOCKED(select_call);
    REQUIRE(send(fds[0][1], "!", 1, MSG_OOB) == 1 && FINISH_CALL(call) == 1 && FINISH_CALL(select_call) == 1);
}
