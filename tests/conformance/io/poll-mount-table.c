// /proc/self/mounts reports each change once, to the first poll of the open file. A blocked poll must receive
// that event.
#include "calls.h"
#include <sys/mount.h>

static long wait_for_change(long fd) {
    struct pollfd entry = {.fd = (int)fd, .events = POLLPRI};
    return poll(&entry, 1, -1) == 1 ? entry.revents : -1;
}

int main(void) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) || mount("/tmp", "/tmp", NULL, MS_BIND | MS_REC, NULL))
        return SKIP;
    int fd = open("/proc/self/mounts", O_RDONLY);
    REQUIRE(fd >= 0);
    struct call *call = START_BLOCKED_CALL(wait_for_change, fd);
    REQUIRE(umount2("/tmp", MNT_DETACH) == 0);
    REQUIRE(FINISH_CALL(call) & POLLPRI);
}
