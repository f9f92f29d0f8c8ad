// 16 threads block on separate epoll sets that watch one eventfd with EPOLLEXCLUSIVE. One write wakes
// one of them; the others time out.
#include "check.h"
#include <sys/epoll.h>
#include <sys/eventfd.h>

// A thread that has not blocked yet also receives the event, so one extra wakeup is tolerated.
enum { THREAD_COUNT = 16, MAX_WAKEUP_COUNT = 2, EPOLL_TIMEOUT_MS = 800 };

static int event_fd, ready_pipe[2];
static atomic_int wakeup_count;

static void wait_for_event(long index) {
    int epoll_fd = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN | EPOLLEXCLUSIVE};
    REQUIRE(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, event_fd, &event) == 0);
    // A pipe write just before epoll_wait makes a user-space scheduler park this thread.
    write_byte(ready_pipe[1], 'r');
    int result = epoll_wait(epoll_fd, &event, 1, EPOLL_TIMEOUT_MS);
    CHECK(result >= 0, "epoll_wait in thread %ld failed with errno %d", index, errno);
    wakeup_count += result;
}

int main(void) {
    REQUIRE((event_fd = eventfd(0, 0)) >= 0);
    REQUIRE(pipe(ready_pipe) == 0);
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, THREAD_COUNT, wait_for_event);
    for (int i = 0; i < THREAD_COUNT; i++)
        read_byte(ready_pipe[0]);
    sleep_ms(200);
    REQUIRE(eventfd_write(event_fd, 1) == 0);
    join_threads(threads, THREAD_COUNT);
    CHECK(wakeup_count >= 1 && wakeup_count <= MAX_WAKEUP_COUNT,
          "one write woke %d of %d EPOLLEXCLUSIVE waiters, expected 1", wakeup_count, THREAD_COUNT);
}
