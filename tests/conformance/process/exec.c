// A failed exec leaves all threads running. A successful exec from a thread preserves the pid, that thread's
// signal mask and pending signals, and ignored signals, and leaks no descriptors.
#include "check.h"

static atomic_long step_count;
static int idle_pipe[2];

static void run_background_thread(long id) {
    if (id > 2)
        read_byte(idle_pipe[0]);
    for (;;) {
        step_count++;
        if (id)
            sleep_ms(1);
    }
}

static void exec_from_thread(long id) {
    char pid[16];
    sprintf(pid, "%d", getpid());
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    change_signal_mask(SIG_UNBLOCK, SIGUSR2);
    raise(SIGUSR1);
    EXPECT_ERRNO(execl("/dev/null/none", "none", NULL), ENOTDIR);
    long before = step_count;
    WAIT_UNTIL(step_count > before, "a failed exec stopped the other threads");
    REQUIRE(execle("/proc/self/exe", "again", pid, NULL, id ? (char *[]){NULL} : environ) == 0);
}

static void sleep_briefly(long id) {
    sleep_ms(2);
}

static int check_after_exec(pid_t pid) {
    CHECK(getpid() == pid && gettid() == pid, "the pid or thread id is wrong after exec");
    for (int sig = 1; sig < NSIG; sig++)
        CHECK(is_signal_blocked(sig) == (sig == SIGUSR1), "signal %d has the wrong mask bit after exec", sig);
    CHECK(is_signal_pending(SIGUSR1), "the thread's pending signal was lost in exec");
    static const int ignored[] = {SIGPIPE, SIGURG, SIGSYS};
    for (int i = 0; i < ARRAY_SIZE(ignored); i++)
        CHECK(signal(ignored[i], SIG_IGN) == SIG_IGN, "signal %d is no longer ignored after exec",
              ignored[i]);
    for (int fd = 3; fd < 1024; fd++)
        CHECK(fcntl(fd, F_GETFD) < 0, "fd %d is open after exec", fd);
    run_threads(get_thread_count(), sleep_briefly);
    return 42;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return check_after_exec(atoi(argv[1]));
    for (int empty_environment = 0; empty_environment < 2; empty_environment++) {
        pid_t child = fork_checked();
        if (!child) {
            pthread_t threads[8];
            closefrom(3);
            REQUIRE(pipe2(idle_pipe, O_CLOEXEC) == 0);
            change_signal_mask(SIG_SETMASK, SIGUSR2);
            signal(SIGPIPE, SIG_IGN), signal(SIGURG, SIG_IGN), signal(SIGSYS, SIG_IGN);
            start_threads(threads, 8, run_background_thread);
            sleep_ms(10);
            join_thread(start_thread(exec_from_thread, empty_environment));
            FAIL("the main thread still runs after exec");
        }
        wait_for_child(child, W_EXITCODE(42, 0));
    }
}
