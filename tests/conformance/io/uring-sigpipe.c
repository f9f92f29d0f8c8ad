// An io_uring write to a pipe with no reader completes with EPIPE and delivers SIGPIPE to the submitting
// thread.
#include "raw_io_uring.h"

static _Thread_local volatile sig_atomic_t signal_count;

static void count_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void write_to_closed_pipe(void) {
    if (!set_up_ring(0))
        exit(SKIP);
    REQUIRE(pipe(pipe_fds) == 0 && close(pipe_fds[0]) == 0);
    submit_entry((struct io_uring_sqe){
        .opcode = IORING_OP_WRITE, .fd = pipe_fds[1], .addr = (uintptr_t) "x", .len = 1});
    long result = wait_for_completion(0);
    CHECK(result == -EPIPE, "the write completed with %ld, expected -EPIPE", result);
}

static void expect_sigpipe(long index) {
    write_to_closed_pipe();
    WAIT_UNTIL(signal_count, "the submitting thread received no SIGPIPE");
    CHECK(signal_count == 1, "the submitting thread received %d SIGPIPE signals, expected 1", signal_count);
}

int main(void) {
    install_handler(SIGPIPE, count_signal, 0);
    // A kernel that runs the write in an io_uring worker delivers no signal, even in a single-threaded
    // process.
    write_to_closed_pipe();
    if (!signal_count)
        return SKIP;
    run_threads(1, expect_sigpipe);
}
