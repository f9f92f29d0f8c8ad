// A SIGPROF that the main thread sends to the process, and handles itself, does not interrupt another
// thread's epoll_wait.
#include "calls.h"
#include <sys/epoll.h>

enum { SIGNAL_COUNT = 2000 };

static long wait_for_event(long epoll_fd) {
    return epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, -1);
}

int main(void) {
    install_handler(SIGPROF, noop_handler, SA_NODEFER); // so that the main thread never blocks it
    int fds[2], epoll_fd = epoll_create1(0);
    REQUIRE(pipe(fds) == 0);
    // EPOLLEXCLUSIVE takes the wait out of goro's poller.
    REQUIRE(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fds[0], &(struct epoll_event){EPOLLIN | EPOLLEXCLUSIVE}) == 0);
    struct call *call = START_BLOCKED_CALL(wait_for_event, epoll_fd);
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        REQUIRE(kill(getpid(), SIGPROF) == 0);
        if (i % 100 == 0)
            sleep_ms(1);
    }
    write_byte(fds[1], 'x');
    REQUIRE(FINISH_CALL(call) == 1);
}
