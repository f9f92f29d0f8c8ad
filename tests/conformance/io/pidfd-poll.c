// poll on a pidfd blocks until the process terminates.
#include "calls.h"

static long poll_for_input(long fd) {
    return poll(&(struct pollfd){(int)fd, POLLIN, 0}, 1, -1);
}

int main(void) {
    start_idle_thread();
    pid_t pid = fork_checked();
    if (!pid)
        pause_forever(0);
    long fd = syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0) {
        kill(pid, SIGKILL);
        return SKIP;
    }
    struct call *call = START_BLOCKED_CALL(poll_for_input, fd);
    kill(pid, SIGKILL);
    REQUIRE(FINISH_CALL(call) == 1);
    wait_for_child(pid, SIGKILL);
}
