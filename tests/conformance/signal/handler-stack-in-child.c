// A signal that reaches a child before its fork returns runs its handler on the stack of the thread that
// forked.
#include "calls.h"

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

enum { CHILD_COUNT = 50, MAX_DEPTH_BYTES = 64 << 10 };

static char *volatile forking_frame;

static void exit_with_stack_check(int sig, siginfo_t *info, void *context) {
    _exit((size_t)(forking_frame - (char *)__builtin_frame_address(0)) > MAX_DEPTH_BYTES);
}

static void fork_and_signal_children(long unused) {
    forking_frame = __builtin_frame_address(0);
    for (int i = 0; i < CHILD_COUNT; i++) {
        pid_t child = fork_checked();
        if (!child) {
            pause();
            _exit(2);
        }
        REQUIRE(kill(child, SIGUSR1) == 0);
        wait_for_child(child, 0);
    }
}

int main(void) {
    install_handler(SIGUSR1, exit_with_stack_check, 0);
    run_threads(1, fork_and_signal_children);
    fork_and_signal_children(0);
}
