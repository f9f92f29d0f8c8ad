// One descriptor can be added to 600 epoll instances while threads wait on them. The kernel's limit of 500
// applies only if those instances are nested in another.
#include "calls.h"
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum { EPOLL_COUNT = 600 };

static int epoll_fds[EPOLL_COUNT];

static void wait_for_event(long id) {
    struct epoll_event event;
    REQUIRE(epoll_wait(epoll_fds[id], &event, 1, -1) == 1);
}

int main(void) {
    static pthread_t threads[EPOLL_COUNT];
    int event_fd = eventfd(0, 0);
    for (int i = 0; i < EPOLL_COUNT; i++)
        REQUIRE((epoll_fds[i] = epoll_create1(0)) >= 0);
    start_threads(threads, EPOLL_COUNT, wait_for_event);
    sleep_ms(50);
    for (int i = 0; i < EPOLL_COUNT; i++)
        CHECK(epoll_ctl(epoll_fds[i], EPOLL_CTL_ADD, event_fd, &(struct epoll_event){.events = EPOLLIN}) == 0,
              "EPOLL_CTL_ADD failed on instance %d (errno %d)", i, errno);
    REQUIRE(eventfd_write(event_fd, 1) == 0);
    join_threads(threads, EPOLL_COUNT);
}
