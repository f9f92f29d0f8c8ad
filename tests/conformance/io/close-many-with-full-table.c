// Blocked reads keep their files when their descriptors are replaced while no descriptor is free.
#include "calls.h"
#include <sys/resource.h>

enum { FD_LIMIT = 64, READER_COUNT = 4 };

int main(void) {
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FD_LIMIT, FD_LIMIT}) == 0);
    int pairs[READER_COUNT][2];
    struct call *calls[READER_COUNT];
    for (int i = 0; i < READER_COUNT; i++) {
        open_unix_pair(pairs[i]);
        const struct timeval timeout = {i % 2 ? LONG_TIMEOUT_S : 0};
        REQUIRE(setsockopt(pairs[i][0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
        calls[i] = start_call(try_read_byte, pairs[i][0]);
        wait_until_asleep(calls[i]);
    }
    for (int fd = 0; fd < FD_LIMIT - 2;)
        REQUIRE((fd = dup(STDERR_FILENO)) >= 0);
    for (int i = 0; i < READER_COUNT; i++)
        REQUIRE(dup2(STDERR_FILENO, pairs[i][0]) == pairs[i][0]);
    for (int i = 0; i < READER_COUNT; i++) {
        REQUIRE(send(pairs[i][1], "x", 1, MSG_NOSIGNAL) == 1);
        REQUIRE(FINISH_CALL(calls[i]) == 1);
    }
}
