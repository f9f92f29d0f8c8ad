// io_uring_enter waits for its completion, or until its timeout, while another thread keeps naming the caller
// as the owner of a descriptor.
#include "interruption.h"
#include "raw_io_uring.h"

ALLOW_LOCKED_THREADS(1, "F_SETOWN_EX names a kernel thread");

static long wait_with_timeout(long timeout_ms) {
    const struct timespec timeout = {0, timeout_ms * 1000000};
    const struct io_uring_getevents_arg argument = {.ts = (uintptr_t)&timeout};
    return syscall(SYS_io_uring_enter, ring_fd, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                   &argument, sizeof argument);
}

static long submit_read_and_wait(long unused) {
    *submission_entry = (struct io_uring_sqe){
        .opcode = IORING_OP_READ, .fd = pipe_fds[0], .addr = (uintptr_t)&read_buffer, .len = 1};
    ++*get_ring_field(ring_params.sq_off.tail);
    return syscall(SYS_io_uring_enter, ring_fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0L);
}

int main(void) {
    if (!set_up_ring(0))
        return SKIP;
    REQUIRE(pipe(pipe_fds) == 0);
    EXPECT_ERRNO(interrupt_until_done(start_call(wait_with_timeout, 50)), ETIME);
    struct call *call = start_call(submit_read_and_wait, 0);
    interrupt_blocked_call(call);
    write_byte(pipe_fds[1], 'x');
    REQUIRE(FINISH_CALL(call) == 1 && wait_for_completion(0) == 1);
}
