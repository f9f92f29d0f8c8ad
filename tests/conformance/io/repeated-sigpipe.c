// A blocked SIGPIPE stays pending when a later write raises it again, in a thread with its own descriptor
// table.
#include "calls.h"

ALLOW_LOCKED_THREADS(1, "the thread has its own descriptor table");

static void write_to_broken_pipe(long id) {
    int fds[2];
    REQUIRE(unshare(CLONE_FILES) == 0 && pipe(fds) == 0 && close(fds[0]) == 0);
    change_signal_mask(SIG_BLOCK, SIGPIPE);
    for (int i = 1; i <= 3; i++) {
        EXPECT_ERRNO(try_write_byte(fds[1]), EPIPE);
        CHECK(is_signal_pending(SIGPIPE), "SIGPIPE is not pending after write %d", i);
    }
}

int main(void) {
    run_threads(1, write_to_broken_pipe);
}
