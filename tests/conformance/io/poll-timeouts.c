// poll, ppoll, select, pselect and epoll_wait never time out early and report only ready descriptors. select
// updates its timeout argument, and a blocked epoll_wait reports a descriptor that is added meanwhile.
#include "check.h"
#include <sys/epoll.h>
#include <sys/select.h>

static const char *names[] = {"poll", "ppoll", "select", "pselect", "epoll_wait"};

// Returns the number of ready descriptors, after checking that idle_fd is not among them.
static int wait_for_input(int variant, int idle_fd, int fd, int ms) {
    struct timespec duration = {ms / 1000, ms % 1000 * 1000000};
    struct timeval remaining = {ms / 1000, ms % 1000 * 1000};
    int n;
    if (variant < 2) {
        struct pollfd set[] = {{idle_fd, POLLIN, -1}, {-1, POLLIN, -1}, {fd, POLLIN, -1}};
        n = variant ? ppoll(set, 3, &duration, NULL) : poll(set, 3, ms);
        REQUIRE(!set[0].revents && !set[1].revents && set[2].revents == (n ? POLLIN : 0));
    } else if (variant < 4) {
        fd_set set;
        FD_ZERO(&set);
        FD_SET(idle_fd, &set);
        FD_SET(fd, &set);
        n = variant == 2 ? select(FD_SETSIZE, &set, NULL, NULL, &remaining)
                         : pselect(FD_SETSIZE, &set, NULL, NULL, &duration, NULL);
        REQUIRE(!FD_ISSET(idle_fd, &set) && !FD_ISSET(fd, &set) == !n);
        if (variant == 2 && !n)
            CHECK(!remaining.tv_sec && !remaining.tv_usec, "select timed out with a nonzero remaining time");
    } else {
        int epoll = epoll_create1(0);
        struct epoll_event events[2];
        epoll_ctl(epoll, EPOLL_CTL_ADD, idle_fd, &(struct epoll_event){EPOLLIN, {.fd = idle_fd}});
        epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLET, {.fd = fd}});
        n = epoll_wait(epoll, events, 2, ms);
        if (n)
            REQUIRE(events[0].data.fd == fd && epoll_wait(epoll, events, 2, 5) == 0);
        close(epoll);
    }
    return n;
}

static void write_byte_after_delay(long fd) {
    sleep_ms(10), write_byte(fd, 0);
}

static void run_worker(long id) {
    int variant = id % 5, idle_fd[2], fds[2];
    REQUIRE(pipe(idle_fd) == 0 && pipe(fds) == 0);
    REQUIRE(wait_for_input(variant, idle_fd[0], fds[0], 0) == 0);
    long start_ms = get_time_ms();
    REQUIRE(wait_for_input(variant, idle_fd[0], fds[0], 30) == 0);
    CHECK(get_time_ms() - start_ms >= 30, "%s timed out after %ld of 30 ms", names[variant],
          get_time_ms() - start_ms);
    pthread_t thread = start_thread(write_byte_after_delay, fds[1]);
    CHECK(wait_for_input(variant, idle_fd[0], fds[0], TIMEOUT_MS) == 1, "%s missed new data", names[variant]);
    CHECK(wait_for_input(variant, idle_fd[0], fds[0], TIMEOUT_MS) == 1, "%s missed unread data",
          names[variant]);
    join_thread(thread);
    if (variant < 4)
        CHECK(wait_for_input(variant, idle_fd[0], fileno(tmpfile()), TIMEOUT_MS) == 1,
              "a regular file is not ready");
}

static void run_epoll_waiter(long epoll) {
    struct epoll_event event;
    CHECK(epoll_wait(epoll, &event, 1, TIMEOUT_MS) == 1, "epoll_wait missed a descriptor added meanwhile");
}

int main(void) {
    run_threads(15, run_worker);
    int epoll = epoll_create1(0), fds[2];
    pthread_t threads[] = {start_thread(run_epoll_waiter, epoll), start_thread(run_epoll_waiter, epoll),
                           start_thread(run_epoll_waiter, epoll)};
    sleep_ms(20);
    REQUIRE(pipe(fds) == 0 && epoll_ctl(epoll, EPOLL_CTL_ADD, fds[1], &(struct epoll_event){EPOLLOUT}) == 0);
    join_threads(threads, 3);
}
