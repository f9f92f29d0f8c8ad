// O_NONBLOCK that is set through a descriptor from pidfd_getfd applies to the original descriptor too.
#include "calls.h"

int main(void) {
    start_idle_thread();
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    long pidfd = syscall(SYS_pidfd_open, getpid(), 0);
    long copy = syscall(SYS_pidfd_getfd, pidfd, fds[0], 0);
    if (copy < 0)
        return SKIP;
    REQUIRE(fcntl((int)copy, F_SETFL, O_NONBLOCK) == 0);
    EXPECT_ERRNO(FINISH_CALL(start_call(try_read_byte, fds[0])), EAGAIN);
}
