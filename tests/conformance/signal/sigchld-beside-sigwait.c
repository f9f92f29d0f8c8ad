// SIGCHLD reaches the main thread's handler while other threads, which do not block it, keep entering
// sigtimedwait for another signal.
#include "check.h"

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

enum { THREAD_COUNT = 3, ROUND_COUNT = 30 };

static atomic_int handled_pid, is_finished;

static void record_pid(int sig, siginfo_t *info, void *context) {
    handled_pid = info->si_pid;
}

static void run_children(long count) {
    for (int i = 0; i < count; i++) {
        pid_t child = fork_checked();
        if (!child)
            _exit(0);
        WAIT_UNTIL(handled_pid == child, "SIGCHLD of child %d was not delivered", i);
        wait_for_child(child, 0);
    }
}

static void poll_for_signal(long id) {
    sigset_t set = make_signal_set(SIGUSR1);
    while (!is_finished)
        REQUIRE(sigtimedwait(&set, NULL, &(struct timespec){0, 20000}) == -1);
}

int main(void) {
    install_handler(SIGCHLD, record_pid, SA_RESTART);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    join_thread(start_thread(run_children, 1));
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, THREAD_COUNT, poll_for_signal);
    run_children(ROUND_COUNT);
    is_finished = 1;
    join_threads(threads, THREAD_COUNT);
}
