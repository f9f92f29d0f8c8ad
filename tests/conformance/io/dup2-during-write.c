// A blocking write transfers every byte while another thread repeatedly replaces its descriptor with a
// duplicate of the same socket.
#include "calls.h"

enum { WRITE_COUNT = 300, WRITE_BYTES = 400000 };

static int pair[2], target_fd;
static atomic_int is_finished;

static void duplicate_in_loop(long index) {
    while (!is_finished) {
        REQUIRE(dup2(pair[0], target_fd) == target_fd);
        sched_yield();
    }
}

int main(void) {
    static const char data[WRITE_BYTES];
    open_unix_pair(pair);
    REQUIRE((target_fd = dup(pair[0])) >= 0);
    struct call *reader = start_call(read_to_eof, pair[1]);
    pthread_t duplicator = start_thread(duplicate_in_loop, 0);
    for (int i = 0; i < WRITE_COUNT; i++) {
        long result = write(target_fd, data, sizeof data);
        CHECK(result == WRITE_BYTES, "write %d returned %ld (errno %d), expected %d", i, result, errno,
              WRITE_BYTES);
    }
    is_finished = 1;
    join_thread(duplicator);
    REQUIRE(shutdown(pair[0], SHUT_WR) == 0);
    REQUIRE(FINISH_CALL(reader) == (long)WRITE_COUNT * WRITE_BYTES);
}
