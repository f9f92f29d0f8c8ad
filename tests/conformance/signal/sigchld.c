// SIGCHLD's siginfo describes the child, and the handler has run when waitpid returns. SA_NOCLDSTOP
// suppresses it for stops, and with SA_NOCLDWAIT or SIG_IGN wait fails with ECHILD.
#include "calls.h"

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

static atomic_int signal_count;
static siginfo_t last_info;

static void handle_sigchld(int sig, siginfo_t *info, void *context) {
    last_info = *info;
    signal_count++;
}

static pid_t fork_exiting_child(void) {
    pid_t pid = fork_checked();
    if (!pid) {
        sleep_ms(2);
        _exit(7);
    }
    return pid;
}

static void run_parent(long id) {
    change_signal_mask(SIG_UNBLOCK, SIGCHLD);
    install_handler(SIGCHLD, handle_sigchld, SA_RESTART);
    for (int i = 1; i <= 20; i++) {
        pid_t pid = fork_exiting_child();
        wait_for_child(pid, W_EXITCODE(7, 0));
        CHECK(signal_count == i, "waitpid returned before the handler had run");
        REQUIRE(last_info.si_pid == pid && last_info.si_code == CLD_EXITED && last_info.si_status == 7);
    }

    signal_count = 0;
    install_handler(SIGCHLD, handle_sigchld, SA_NOCLDSTOP | SA_RESTART);
    pid_t pid = fork_checked();
    if (!pid)
        pause_forever(0);
    int status;
    REQUIRE(kill(pid, SIGSTOP) == 0 && waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
    sleep_ms(BLOCK_DELAY_MS);
    REQUIRE(signal_count == 0 && kill(pid, SIGKILL) == 0);
    wait_for_child(pid, SIGKILL);
    REQUIRE(signal_count == 1 && last_info.si_code == CLD_KILLED);

    install_handler(SIGCHLD, handle_sigchld, SA_NOCLDWAIT | SA_RESTART);
    fork_exiting_child();
    EXPECT_ERRNO(wait(NULL), ECHILD);
    WAIT_UNTIL(signal_count == 2, "SA_NOCLDWAIT suppressed the signal");
    signal(SIGCHLD, SIG_IGN);
    fork_exiting_child();
    EXPECT_ERRNO(wait(NULL), ECHILD);
}

int main(void) {
    change_signal_mask(SIG_BLOCK, SIGCHLD);
    run_threads(1, run_parent);
}
