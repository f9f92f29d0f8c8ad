// Once an SA_RESETHAND handler has run, its signal has the default action in a child process and after
// unshare. SIGURG is ignored by default.
#include "calls.h"

static void do_nothing(long unused) {}

static void check_default_action(void) {
    struct sigaction action;
    REQUIRE(sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    REQUIRE(raise(SIGURG) == 0);
}

int main(void) {
    run_threads(1, do_nothing);
    install_handler(SIGURG, noop_handler, SA_RESETHAND);
    REQUIRE(raise(SIGURG) == 0);
    // With CLONE_UNTRACED, goro cannot have clone3 reset the actions, just as under a container's seccomp
    // filter.
    pid_t child = syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0);
    if (!child) {
        check_default_action();
        _exit(0);
    }
    wait_for_child(child, 0);
    if (unshare(CLONE_FS) == 0)
        check_default_action();
}
