// A blocked epoll_wait keeps a reference to its epoll instance when the descriptor is closed.
#include "calls.h"
#include <sys/epoll.h>

static long wait_for_event(long epoll) {
    struct epoll_event event;
    return epoll_wait((int)epoll, &event, 1, -1);
}

static int count_failures(int delay_ms) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    int epoll = epoll_create1(0);
    REQUIRE(epoll_ctl(epoll, EPOLL_CTL_ADD, fds[0], &(struct epoll_event){.events = EPOLLIN}) == 0);
    struct call *calls[MAX_THREADS];
    for (int i = 0; i < get_thread_count(); i++)
        calls[i] = start_call(wait_for_event, epoll);
    sleep_ms(delay_ms);
    REQUIRE(close(epoll) == 0);
    write_byte(fds[1], 'x');
    int failures = 0;
    for (int i = 0; i < get_thread_count(); i++)
        failures += FINISH_CALL(calls[i]) != 1;
    close_pair(fds);
    return failures;
}

int main(void) {
    // The test cannot observe that the waiters have blocked, so a failure is retried with a longer delay.
    int failures = count_failures(20) ? count_failures(1000) : 0;
    CHECK(!failures, "%d of %d epoll_wait calls failed after close", failures, get_thread_count());
}
