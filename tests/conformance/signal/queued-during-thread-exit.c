// Every queued signal from another process is handled exactly once, while the threads that have it unblocked
// start, block, sleep, fork and exit.
#include "check.h"

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

enum { SIGNAL_COUNT = 3000, MAX_OUTSTANDING = 16 };
static atomic_int *handled_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    ++*handled_count;
}

static void run_short_thread(long id) {
    if (id % 2)
        usleep(20);
}

static void create_threads_and_children(long id) {
    change_signal_mask(SIG_UNBLOCK, SIGRTMIN);
    for (long round = 0; *handled_count < SIGNAL_COUNT; round++) {
        run_threads(2, run_short_thread);
        pid_t child = id == 0 && round % 16 == 0 ? fork_checked() : -1;
        if (!child)
            _exit(0);
        if (child > 0)
            wait_for_child(child, 0);
    }
}

static void send_all_signals(pid_t target) {
    for (int sent = 0; sent < SIGNAL_COUNT; sent++) {
        WAIT_UNTIL(sent - *handled_count < MAX_OUTSTANDING, "only %d of %d signals were handled",
                   *handled_count, sent);
        REQUIRE(sigqueue(target, SIGRTMIN, (union sigval){0}) == 0);
    }
    WAIT_UNTIL(*handled_count == SIGNAL_COUNT, "%d of %d signals were handled", *handled_count, SIGNAL_COUNT);
}

int main(void) {
    handled_count = map_shared_memory(sizeof *handled_count);
    install_handler(SIGRTMIN, handle_signal, SA_RESTART);
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    pid_t sender = fork_checked();
    if (!sender) {
        send_all_signals(getppid());
        _exit(0);
    }
    pthread_t threads[4];
    start_threads(threads, ARRAY_SIZE(threads), create_threads_and_children);
    wait_for_child(sender, 0);
    join_threads(threads, ARRAY_SIZE(threads));
    REQUIRE(*handled_count == SIGNAL_COUNT && !is_signal_pending(SIGRTMIN));
}
