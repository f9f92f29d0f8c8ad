// After F_SETOWN_EX with F_OWNER_TID, the raw F_GETOWN syscall returns that thread's tid.
// (glibc implements F_GETOWN with F_GETOWN_EX.)
#include "check.h"

ALLOW_LOCKED_THREADS(1, "F_SETOWN_EX names a kernel thread");

static void check_owner(long index) {
    (void)index;
    int fds[2];
    open_unix_pair(fds);
    struct f_owner_ex owner = {F_OWNER_TID, gettid()};
    REQUIRE(fcntl(fds[0], F_SETOWN_EX, &owner) == 0);
    long result = syscall(SYS_fcntl, fds[0], F_GETOWN);
    CHECK(result == owner.pid, "F_GETOWN returned %ld, expected tid %d", result, owner.pid);
}

int main(void) {
    run_threads(1, check_owner);
}
