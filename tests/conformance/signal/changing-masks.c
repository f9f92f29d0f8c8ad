// Each real-time signal from another process is handled exactly once, by a thread that has it unblocked,
// while threads repeatedly block it, unblock it, start and exit.
#include "calls.h"

enum { SIGNAL_COUNT = 2000 };
static atomic_int delivery_counts[SIGNAL_COUNT], total;
static __thread volatile int is_unblocked;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    CHECK(is_unblocked, "a thread that blocks the signal handled it");
    CHECK(!delivery_counts[info->si_int]++, "signal %d was delivered twice", info->si_int);
    total++;
}

static void toggle_mask(long id) {
    for (int i = 0; i < 20; i++) {
        is_unblocked = 1;
        change_signal_mask(SIG_UNBLOCK, SIGRTMIN);
        if (i % 8 == id)
            sched_yield();
        change_signal_mask(SIG_BLOCK, SIGRTMIN);
        is_unblocked = 0;
    }
    is_unblocked = 1;
    change_signal_mask(SIG_UNBLOCK, SIGRTMIN);
}

int main(void) {
    install_handler(SIGRTMIN, handle_signal, 0);
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    start_idle_thread();
    pid_t pid = fork_checked();
    if (!pid) {
        for (int i = 0; i < SIGNAL_COUNT; i++) {
            WAIT_UNTIL(sigqueue(getppid(), SIGRTMIN, (union sigval){i}) == 0, "the queue stays full");
            if (i % 50 == 0)
                sleep_ms(1);
        }
        _exit(0);
    }
    for (long deadline = get_time_ms() + TIMEOUT_MS; total < SIGNAL_COUNT;) {
        CHECK(get_time_ms() < deadline, "only %d of %d signals arrived", total, SIGNAL_COUNT);
        run_threads(4, toggle_mask);
    }
    wait_for_child(pid, 0);
}
