// io_pgetevents waits under the signal mask that is passed to it, as ppoll does.
#include "calls.h"
#include <linux/aio_abi.h>

enum { KERNEL_SIGSET_BYTES = 8 };
static sigset_t empty_set;

static long wait_on_context(long context) {
    struct io_event event;
    const long mask_argument[2] = {(long)&empty_set, KERNEL_SIGSET_BYTES};
    return syscall(SYS_io_pgetevents, context, 1, 1, &event, NULL, mask_argument);
}

int main(void) {
    aio_context_t context = 0;
    install_handler(SIGUSR1, noop_handler, 0);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    if (syscall(SYS_io_setup, 1, &context))
        return SKIP;
    EXPECT_ERRNO(INTERRUPT_CALL(START_BLOCKED_CALL(wait_on_context, (long)context), SIGUSR1), EINTR);
}
