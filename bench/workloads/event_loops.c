// Each thread runs an epoll loop. On a notification it computes for work_ns and notifies another loop through
// an eventfd. There is one outstanding notification per two loops. Reports the time per notification.
#include "bench.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

static int *eventfds, stop_fd;
static long loop_count, work_ns;

static void add_to_epoll(int epoll_fd, int fd) {
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    CHECK(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0);
}

static void *run_event_loop(void *argument) {
    long index = (long)argument, handled_count = 0;
    int epoll_fd = epoll_create1(0);
    CHECK(epoll_fd >= 0);
    add_to_epoll(epoll_fd, eventfds[index]);
    add_to_epoll(epoll_fd, stop_fd);
    for (; !is_stop_requested(); handled_count++) {
        struct epoll_event event;
        CHECK(epoll_wait(epoll_fd, &event, 1, -1) == 1);
        if (event.data.fd == stop_fd)
            break;
        eventfd_t value;
        CHECK(eventfd_read(eventfds[index], &value) == 0);
        run_fixed_work(work_ns);
        long target = (index + 1 + handled_count % (loop_count - 1)) % loop_count;
        CHECK(eventfd_write(eventfds[target], 1) == 0);
    }
    CHECK(eventfd_write(stop_fd, 1) == 0);
    return (void *)handled_count;
}

static long drain_notifications(void) {
    long count = 0;
    for (long i = 0; i < loop_count; i++) {
        for (eventfd_t value; eventfd_read(eventfds[i], &value) == 0;)
            count++;
    }
    return count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    loop_count = get_integer_option("threads", 4, 2);
    work_ns = get_integer_option("work_ns", 1000, 0);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    stop_fd = eventfd(0, 0);
    CHECK(stop_fd >= 0);
    eventfds = allocate_array(loop_count, sizeof *eventfds);
    for (long i = 0; i < loop_count; i++) {
        eventfds[i] = eventfd((unsigned)i % 2, EFD_SEMAPHORE | EFD_NONBLOCK);
        CHECK(eventfds[i] >= 0);
    }
    report_measurement("notification", run_workers(loop_count, duration_ms, run_event_loop));
    CHECK(drain_notifications() == loop_count / 2);
}
