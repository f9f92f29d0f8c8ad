// Any thread of a threaded process can call daemon(), repeatedly. Threads, blocking calls and signals work in
// each generation.
#include "calls.h"

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

enum { GENERATION_COUNT = 4 };
static int report_fds[2];
static atomic_int signal_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void run_generation(long number) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    struct call *call = START_BLOCKED_CALL(try_read_byte, fds[0]);
    REQUIRE(close(fds[1]) == 0 && FINISH_CALL(call) == 0);
    kill(getpid(), SIGUSR1);
    WAIT_UNTIL(signal_count == number + 1, "generation %ld has handled %d signals", number, signal_count);
    write_byte(report_fds[1], (char)number);
    if (number == GENERATION_COUNT - 1)
        _exit(0);
    START_BLOCKED_CALL(try_read_byte, dup(report_fds[1]));
    REQUIRE(daemon(1, 1) == 0 && getsid(0) == getpid() && gettid() == getpid());
    join_thread(start_thread(run_generation, number + 1));
}

int main(void) {
    open_unix_pair(report_fds);
    install_handler(SIGUSR1, handle_signal, SA_RESTART);
    pid_t pid = fork_checked();
    if (!pid)
        run_threads(1, run_generation);
    close(report_fds[1]);
    wait_for_child(pid, 0);
    for (int i = 0; i < GENERATION_COUNT; i++)
        REQUIRE(read_byte(report_fds[0]) == i);
    REQUIRE(try_read_byte(report_fds[0]) == 0);
}
