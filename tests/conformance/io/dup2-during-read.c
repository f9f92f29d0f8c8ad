// dup2 replaces its target atomically: a blocking read of a descriptor never fails with EBADF while
// other threads dup2 onto that descriptor in a loop.
#include "check.h"

enum { READER_COUNT = 4, DUPLICATOR_COUNT = 4, DURATION_MS = 1500 };

static int fds[2], target_fd;
static atomic_long dup2_count;

static void read_in_loop(long index) {
    for (char byte;;) {
        long result = read(target_fd, &byte, 1);
        CHECK(result == 1, "read in thread %ld returned %ld (errno %d) after %ld dup2 calls, expected 1",
              index, result, errno, dup2_count);
    }
}

static void duplicate_in_loop(long index) {
    (void)index;
    for (long end_ms = get_time_ms() + DURATION_MS; get_time_ms() < end_ms;) {
        REQUIRE(dup2(fds[0], target_fd) == target_fd);
        if (++dup2_count % 4 == 0)
            write_byte(fds[1], 'd');
        sched_yield();
    }
}

int main(void) {
    REQUIRE(pipe(fds) == 0);
    REQUIRE((target_fd = dup(fds[0])) >= 0);
    pthread_t readers[READER_COUNT];
    start_threads(readers, READER_COUNT, read_in_loop);
    run_threads(DUPLICATOR_COUNT, duplicate_in_loop);
}
