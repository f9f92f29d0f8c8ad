// recv with MSG_WAITALL on a TCP socket returns at the urgent mark, even with fewer bytes than requested.
#include "calls.h"

static long receive_all(long fd) {
    char buffer[8];
    return recv((int)fd, buffer, sizeof buffer, MSG_WAITALL);
}

int main(void) {
    start_idle_thread();
    int fds[2];
    open_tcp_pair(fds);
    REQUIRE(send(fds[1], "ab!", 3, MSG_OOB) == 3);
    REQUIRE(poll(&(struct pollfd){fds[0], POLLPRI}, 1, TIMEOUT_MS) == 1);
    long result = FINISH_CALL(start_call(receive_all, fds[0]));
    CHECK(result == 2, "recv returned %ld (errno %d), expected 2", result, errno);
}
