// A stop signal, sent to the process or to one thread, stops every thread. After SIGCONT, reads and sleeps
// continue without error. SIGCONT and the stop signals discard each other from every pending set.
#include "calls.h"

static atomic_long *progress;
static int command_pipe[2];

static void increment_progress(long id) {
    for (;;)
        ++*progress;
}

static long sleep_long(long id) {
    return nanosleep(&(struct timespec){LONG_TIMEOUT_S, 0}, NULL);
}

static void check_mutual_discard(long id) {
    change_signal_mask(SIG_BLOCK, SIGTSTP);
    change_signal_mask(SIG_BLOCK, SIGCONT);
    REQUIRE(raise(SIGTSTP) == 0 && is_signal_pending(SIGTSTP));
    REQUIRE(raise(SIGCONT) == 0 && is_signal_pending(SIGCONT) && !is_signal_pending(SIGTSTP));
    REQUIRE(raise(SIGTSTP) == 0 && !is_signal_pending(SIGCONT));
    REQUIRE(kill(getpid(), SIGCONT) == 0 && !is_signal_pending(SIGTSTP));
}

static void raise_requested_signals(long id) {
    for (char sig; (sig = read_byte(command_pipe[0]));)
        raise(sig);
}

static void run_child(void) {
    // A new process group is not orphaned, so SIGTSTP takes effect.
    REQUIRE(setpgid(0, 0) == 0 && close(command_pipe[1]) == 0);
    signal(SIGTSTP, SIG_DFL);
    run_threads(1, check_mutual_discard);
    struct call *sleep_call = START_BLOCKED_CALL(sleep_long, 0);
    start_thread(increment_progress, 0);
    run_threads(1, raise_requested_signals);
    EXPECT_BLOCKED(sleep_call);
    _exit(0);
}

int main(void) {
    progress = map_shared_memory(sizeof *progress);
    REQUIRE(pipe(command_pipe) == 0);
    pid_t pid = fork_checked();
    if (!pid)
        run_child();
    for (int round = 0; round < 4; round++) {
        int sig = round % 2 ? SIGTSTP : SIGSTOP, status;
        long before = *progress;
        WAIT_UNTIL(*progress > before, "the child does not run in round %d", round);
        if (round < 2)
            kill(pid, sig);
        else
            write_byte(command_pipe[1], (char)sig);
        REQUIRE(waitpid(pid, &status, WUNTRACED) == pid);
        expect_status(status, W_STOPCODE(sig));
        before = *progress;
        sleep_ms(10);
        CHECK(*progress == before, "a thread ran in a stopped process");
        kill(pid, SIGCONT);
    }
    write_byte(command_pipe[1], 0);
    wait_for_child(pid, 0);
}
