// The init process of a pid namespace discards a signal that it sends itself if the action is the default.
#include "child_process.h"

static void raise_unhandled_signals(long unused) {
    for (int sig = 1; sig <= SIGSYS; sig++)
        REQUIRE(raise(sig) == 0 && kill(getpid(), sig) == 0);
    REQUIRE(getppid() == 0);
    sleep_ms(1);
}

int main(void) {
    if (unshare(CLONE_NEWPID) && unshare(CLONE_NEWUSER | CLONE_NEWPID))
        return SKIP;
    pid_t child = fork_checked();
    if (!child) {
        run_threads(1, raise_unhandled_signals);
        _exit(0);
    }
    wait_for_child(child, 0);
}
