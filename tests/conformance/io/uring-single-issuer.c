// An IORING_SETUP_SINGLE_ISSUER ring stays usable by the thread that created it, and a submission from any
// other thread fails with EEXIST.
#include "raw_io_uring.h"

ALLOW_LOCKED_THREADS(1, "the kernel ties a single-issuer ring to one kernel thread");

enum { SETUP_SINGLE_ISSUER = 1 << 12 };

static void sleep_repeatedly(long id) {
    for (int i = 0; i < 10; i++)
        sleep_ms(1);
}

static void run_issuer(long id) {
    if (!set_up_ring(SETUP_SINGLE_ISSUER))
        _exit(SKIP);
    for (int i = 0; i < 4; i++) {
        submit_read();
        run_threads(8, sleep_repeatedly);
        write_byte(pipe_fds[1], 0);
        REQUIRE(wait_for_completion(0) == 1);
        EXPECT_ERRNO(FINISH_CALL(start_call(enter_to_submit, 0)), EEXIST);
    }
}

int main(void) {
    REQUIRE(pipe(pipe_fds) == 0);
    run_threads(1, run_issuer);
}
