// io_uring_enter waits under the signal mask that is passed to it, as ppoll does.
#include "calls.h"
#include <linux/io_uring.h>

enum { KERNEL_SIGSET_BYTES = 8 };
static sigset_t empty_set;

static long wait_on_ring(long ring_fd) {
    return syscall(SYS_io_uring_enter, ring_fd, 0, 1, IORING_ENTER_GETEVENTS, &empty_set,
                   KERNEL_SIGSET_BYTES);
}

int main(void) {
    struct io_uring_params params = {0};
    install_handler(SIGUSR1, noop_handler, 0);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    long ring_fd = syscall(SYS_io_uring_setup, 1, &params);
    if (ring_fd < 0)
        return SKIP;
    EXPECT_ERRNO(INTERRUPT_CALL(START_BLOCKED_CALL(wait_on_ring, ring_fd), SIGUSR1), EINTR);
}
