// A thread can wait for the completion of an io_uring request that another thread submitted, and its wait
// does not block other threads.
#include "raw_io_uring.h"

static void submit_and_complete(long id) {
    submit_read();
    struct call *call = START_BLOCKED_CALL(wait_for_completion, 0);
    write_byte(pipe_fds[1], 'u');
    REQUIRE(FINISH_CALL(call) == 1 && read_buffer == 'u');
}

int main(void) {
    if (!set_up_ring(0))
        return SKIP;
    REQUIRE(pipe(pipe_fds) == 0);
    for (int i = 0; i < 4; i++)
        run_threads(1, submit_and_complete);
}
