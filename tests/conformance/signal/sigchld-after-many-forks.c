// SIGCHLD is handled by the thread that forked the child, even if the process has since created
// thousands of other children, including one with the same pid modulo 2048.
#include "check.h"

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

enum { PID_MODULUS = 2048, MAX_FORK_MS = 2000 };

static atomic_int handler_tid;

static void record_tid(int sig, siginfo_t *info, void *context) {
    handler_tid = gettid();
}

static pid_t run_short_lived_child(void) {
    pid_t pid = vfork();
    if (!pid)
        _exit(0);
    REQUIRE(pid > 0);
    wait_for_child(pid, 0);
    return pid;
}

static void fork_children(long unused) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    pid_t child = fork_checked();
    if (!child) {
        close(fds[1]);
        _exit(read_byte(fds[0]));
    }
    long end_ms = get_time_ms() + MAX_FORK_MS;
    while (run_short_lived_child() % PID_MODULUS != child % PID_MODULUS && get_time_ms() < end_ms) {
    }
    sleep_ms(20);

    install_handler(SIGCHLD, record_tid, SA_RESTART);
    write_byte(fds[1], 0);
    WAIT_UNTIL(handler_tid, "SIGCHLD was not delivered");
    CHECK(handler_tid == gettid(),
          "SIGCHLD was handled by thread %d, expected the forking thread %d (main is %d)", handler_tid,
          gettid(), getpid());
    wait_for_child(child, 0);
}

int main(void) {
    run_threads(1, fork_children);
}
