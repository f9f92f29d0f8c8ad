// /proc/self/mountinfo reports EPOLLPRI once per change. A thread blocked in epoll_wait on it receives
// that event when another thread mounts a file system. The mount is in a private mount namespace.
#include "check.h"
#include <sys/epoll.h>
#include <sys/mount.h>

enum { EPOLL_TIMEOUT_MS = 1000 };

static int ready_pipe[2];

static void wait_for_mount(long epoll_fd) {
    struct epoll_event event = {0};
    // A pipe write just before epoll_wait makes a user-space scheduler park this thread.
    write_byte(ready_pipe[1], 'r');
    int result = epoll_wait(epoll_fd, &event, 1, EPOLL_TIMEOUT_MS);
    CHECK(result == 1 && event.events & EPOLLPRI,
          "epoll_wait on mountinfo returned %d with events %#x after a mount, expected 1 with EPOLLPRI",
          result, event.events);
}

int main(void) {
    if (unshare(CLONE_NEWNS) && unshare(CLONE_NEWUSER | CLONE_NEWNS))
        return SKIP;
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
        return SKIP;
    int mountinfo_fd = open("/proc/self/mountinfo", O_RDONLY), epoll_fd = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLPRI};
    REQUIRE(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, mountinfo_fd, &event) == 0);
    REQUIRE(pipe(ready_pipe) == 0);

    pthread_t thread = start_thread(wait_for_mount, epoll_fd);
    read_byte(ready_pipe[0]);
    sleep_ms(100);
    if (mount("none", "/tmp", "tmpfs", 0, NULL))
        return SKIP;
    join_thread(thread);
}
