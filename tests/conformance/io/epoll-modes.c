// With several threads in epoll_wait, an EPOLLONESHOT or EPOLLET event wakes one and a level-triggered event
// wakes all. An epoll descriptor can itself be waited on, through poll or through another epoll instance.
#include "calls.h"
#include <sys/epoll.h>

enum { WAITER_COUNT = 4 };
static atomic_int completed_count;

static long wait_for_event(long epoll) {
    struct epoll_event event;
    REQUIRE(epoll_wait((int)epoll, &event, 1, -1) == 1);
    completed_count++;
    return event.data.fd;
}

static long poll_for_input(long fd) {
    return poll(&(struct pollfd){(int)fd, POLLIN, 0}, 1, -1);
}

static int register_fd(int epoll, int op, int fd, unsigned mode) {
    REQUIRE(epoll_ctl(epoll, op, fd, &(struct epoll_event){EPOLLIN | mode, {.fd = fd}}) == 0);
    return epoll;
}

static void check_mode(unsigned mode) {
    struct call *calls[WAITER_COUNT];
    int fds[2];
    open_unix_pair(fds);
    int epoll = register_fd(epoll_create1(0), EPOLL_CTL_ADD, fds[0], mode);
    completed_count = 0;
    for (int i = 0; i < WAITER_COUNT; i++)
        calls[i] = START_BLOCKED_CALL(wait_for_event, epoll);
    for (int i = 1; i <= (mode ? WAITER_COUNT : 1); i++) {
        if (mode == EPOLLONESHOT && i > 1)
            register_fd(epoll, EPOLL_CTL_MOD, fds[0], mode);
        else
            write_byte(fds[1], 0);
        WAIT_UNTIL(completed_count >= i, "event %d of mode %#x woke no waiter", i, mode);
        sleep_ms(BLOCK_DELAY_MS);
        CHECK(!mode || completed_count == i, "%d events of mode %#x woke %d waiters", i, mode,
              completed_count);
    }
    for (int i = 0; i < WAITER_COUNT; i++)
        REQUIRE(FINISH_CALL(calls[i]) == fds[0]);
}

// The kernel allows a nesting depth of 5, and waiting on the outermost instance must not add a level.
static void check_nesting(int depth, unsigned mode) {
    int fds[2];
    open_unix_pair(fds);
    int inner = fds[0], outer = register_fd(epoll_create1(0), EPOLL_CTL_ADD, inner, mode);
    for (int i = 1; i < depth; i++) {
        inner = outer;
        outer = register_fd(epoll_create1(0), EPOLL_CTL_ADD, inner, 0);
    }
    struct call *waiter = START_BLOCKED_CALL(wait_for_event, outer),
                *poller = START_BLOCKED_CALL(poll_for_input, outer);
    write_byte(fds[1], 0);
    REQUIRE(FINISH_CALL(waiter) == inner && FINISH_CALL(poller) == 1);
}

int main(void) {
    check_mode(0);
    check_mode(EPOLLET);
    check_mode(EPOLLONESHOT);
    check_nesting(1, EPOLLEXCLUSIVE);
    check_nesting(2, 0);
    check_nesting(5, 0);
}
