// The kernel limits select's nfds to the size of the descriptor table. With few descriptors open,
// select(4096, ...) that times out clears the read set and writes nothing past the fd_set.
#include "check.h"
#include <sys/resource.h>
#include <sys/select.h>

enum { DESCRIPTOR_LIMIT = 4096, GUARD_VALUE = 0xa5 };

static struct {
    fd_set set;
    unsigned char guard[DESCRIPTOR_LIMIT / 8 - sizeof(fd_set)];
} readable;

static void run_select(long fd) {
    FD_SET(fd, &readable.set);
    memset(readable.guard, GUARD_VALUE, sizeof readable.guard);
    struct timeval timeout = {0, 20000};
    int result = select(DESCRIPTOR_LIMIT, &readable.set, NULL, NULL, &timeout);
    CHECK(result == 0, "select returned %d (errno %d), expected 0", result, errno);
    CHECK(!FD_ISSET(fd, &readable.set), "fd %ld is still in the read set after the timeout", fd);
    int overwritten_count = 0;
    for (int i = 0; i < ARRAY_SIZE(readable.guard); i++)
        overwritten_count += readable.guard[i] != GUARD_VALUE;
    CHECK(!overwritten_count, "select with nfds %d overwrote %d bytes past the read set", DESCRIPTOR_LIMIT,
          overwritten_count);
}

int main(void) {
    struct rlimit limit = {DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT};
    if (setrlimit(RLIMIT_NOFILE, &limit))
        return SKIP;
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    join_thread(start_thread(run_select, fds[0]));
}
