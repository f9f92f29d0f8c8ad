// clone with CLONE_THREAD and CLONE_PIDFD gives a descriptor that becomes readable when the new thread exits.
#include "calls.h"

ALLOW_LOCKED_THREADS(1, "a thread pidfd names a kernel thread");

enum { THREAD_FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM };

static char child_stack[64 << 10] __attribute__((aligned(16)));

static int wait_for_byte(void *fd) {
    char byte;
    return syscall(SYS_read, *(int *)fd, &byte, 1) != 1;
}

int main(void) {
    start_idle_thread();
    int fds[2], pidfd = -1;
    REQUIRE(pipe(fds) == 0);
    if (clone(wait_for_byte, child_stack + sizeof child_stack, THREAD_FLAGS | CLONE_PIDFD, fds, &pidfd) < 0) {
        REQUIRE(errno == EINVAL);
        return SKIP;
    }
    struct pollfd entry = {pidfd, POLLIN};
    REQUIRE(fcntl(pidfd, F_GETFD) == FD_CLOEXEC && poll(&entry, 1, BLOCK_DELAY_MS) == 0);
    write_byte(fds[1], 'x');
    REQUIRE(poll(&entry, 1, TIMEOUT_MS) == 1 && entry.revents & POLLIN);
}
