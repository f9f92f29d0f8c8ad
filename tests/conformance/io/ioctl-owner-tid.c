// FIOSETOWN and SIOCSPGRP accept the tid of any thread, and FIOGETOWN reports it as F_GETOWN does.
#include "check.h"
#include <stdint.h>
#include <sys/ioctl.h>

ALLOW_LOCKED_THREADS(1, "the owner of a descriptor is a kernel thread");

static void check_owner(long unused) {
    int fds[2], tid = gettid(), owner = 0;
    open_unix_pair(fds);
    REQUIRE(ioctl(fds[0], FIOSETOWN, &tid) == 0 && ioctl(fds[1], SIOCSPGRP, &tid) == 0);
    REQUIRE(fcntl(fds[0], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) == 0);
    REQUIRE(ioctl(fds[0], FIOGETOWN, &owner) == 0);
    CHECK(owner == tid, "FIOGETOWN gave %d, expected tid %d", owner, tid);
    EXPECT_ERRNO(ioctl(fds[0], FIOSETOWN, &(int){INT32_MAX}), ESRCH);
}

int main(void) {
    run_threads(1, check_owner);
}
