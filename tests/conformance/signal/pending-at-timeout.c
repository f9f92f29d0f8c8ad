// A pending signal that a call's mask unblocks interrupts it even if its timeout has already expired, and
// pselect then leaves its sets unchanged.
#include "calls.h"
#include <sys/epoll.h>
#include <sys/select.h>

int main(void) {
    start_idle_thread();
    install_handler(SIGUSR1, noop_handler, 0);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    sigset_t empty_mask;
    sigemptyset(&empty_mask);
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    for (long timeout_ns = 0; timeout_ns <= 1; timeout_ns++) {
        const struct timespec timeout = {0, timeout_ns};
        fd_set set = {0};
        FD_SET(fds[0], &set);
        REQUIRE(raise(SIGUSR1) == 0);
        EXPECT_ERRNO(pselect(fds[0] + 1, &set, NULL, NULL, &timeout, &empty_mask), EINTR);
        REQUIRE(FD_ISSET(fds[0], &set));
        REQUIRE(raise(SIGUSR1) == 0);
        EXPECT_ERRNO(ppoll(&(struct pollfd){fds[0], POLLIN}, 1, &timeout, &empty_mask), EINTR);
    }
    struct epoll_event event;
    REQUIRE(raise(SIGUSR1) == 0);
    EXPECT_ERRNO(epoll_pwait2(epoll_create1(0), &event, 1, &(struct timespec){0, 1}, &empty_mask), EINTR);
}
