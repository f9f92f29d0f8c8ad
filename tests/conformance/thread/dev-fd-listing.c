// /dev/fd lists exactly the program's descriptors in a threaded process.
#include "calls.h"
#include "fd_listing.h"

int main(void) {
    int fds[2];
    if (access("/dev/fd", F_OK))
        return SKIP;
    REQUIRE(pipe(fds) == 0);
    struct call *call = START_BLOCKED_CALL(try_read_byte, fds[0]);
    expect_fd_listing("/dev/fd");
    write_byte(fds[1], 0);
    REQUIRE(FINISH_CALL(call) == 1);
}
