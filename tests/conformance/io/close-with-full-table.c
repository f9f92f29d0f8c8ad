// A blocked read keeps its file when another thread closes the descriptor while no other one is free.
#include "calls.h"
#include <sys/resource.h>

enum { FD_LIMIT = 64 };

// Returns false if the reader had not yet blocked.
static int read_succeeds_after_close(void) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    struct call *call = START_BLOCKED_CALL(try_read_byte, fds[0]);
    for (int fd = 0; fd < FD_LIMIT - 2;)
        REQUIRE((fd = dup(fds[1])) >= 0);
    REQUIRE(close(fds[0]) == 0);
    int is_written = try_write_byte(fds[1]) == 1;
    long result = FINISH_CALL(call);
    for (int fd = fds[1]; fd < FD_LIMIT; fd++)
        close(fd);
    return is_written && result == 1;
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    for (int fd = 3; fd < FD_LIMIT; fd++)
        close(fd);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FD_LIMIT, FD_LIMIT}) == 0);
    WAIT_UNTIL(read_succeeds_after_close(), "a blocked read failed after its descriptor was closed");
}
