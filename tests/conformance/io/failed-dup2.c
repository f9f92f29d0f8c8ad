// A dup2 or dup3 that fails leaves its target unchanged: a thread's /proc stat file still describes that
// thread.
#include "check.h"

static void read_after_failed_calls(long index) {
    int fd = open("/proc/thread-self/stat", O_RDONLY);
    int closed_fd = dup(fd);
    REQUIRE(fd >= 0 && close(closed_fd) == 0);
    EXPECT_ERRNO(dup2(closed_fd, fd), EBADF);
    EXPECT_ERRNO(dup3(STDERR_FILENO, fd, O_APPEND), EINVAL);
    char text[32] = {0};
    REQUIRE(read(fd, text, sizeof text - 1) > 0);
    long tid = strtol(text, NULL, 10);
    CHECK(tid == gettid(), "the stat file has tid %ld, expected %d", tid, gettid());
}

int main(void) {
    run_threads(1, read_after_failed_calls);
}
