// No signal to the process is lost to a thread that has a pidfd and that blocks the signal just as it
// arrives.
#include "check.h"

ALLOW_LOCKED_THREADS(1, "a thread is named by a pidfd");

enum {
    DURATION_MS = 1000,
    MAX_DELAY_ROUND_COUNT = 4000,
    SPIN_ROUND_COUNT = 20000,
    PIDFD_THREAD_FLAG = O_EXCL
};
static atomic_int handled_count, is_finished;

static void count_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

// A signal that stays pending for this thread is not pending for the main thread.
static void toggle_signal_mask(long unused) {
    if (syscall(SYS_pidfd_open, gettid(), PIDFD_THREAD_FLAG) < 0)
        _exit(SKIP);
    for (unsigned seed = 1; !is_finished;) {
        change_signal_mask(SIG_UNBLOCK, SIGUSR1);
        for (volatile unsigned i = rand_r(&seed) % MAX_DELAY_ROUND_COUNT; i > 0; i--) {
        }
        change_signal_mask(SIG_BLOCK, SIGUSR1);
        int count = handled_count;
        if (is_signal_pending(SIGUSR1))
            WAIT_UNTIL(handled_count > count, "signal %d stays pending for a thread that blocks it",
                       count + 1);
    }
}

int main(void) {
    install_handler(SIGUSR1, count_signal, 0);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    pthread_t thread = start_thread(toggle_signal_mask, 0);
    sigset_t set = make_signal_set(SIGUSR1);
    long deadline = get_time_ms() + DURATION_MS;
    for (int i = 0; get_time_ms() < deadline; i++) {
        REQUIRE(kill(getpid(), SIGUSR1) == 0);
        for (int round = 1; handled_count == i; round++)
            if (round % SPIN_ROUND_COUNT == 0 && sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGUSR1)
                handled_count++;
    }
    is_finished = 1;
    join_thread(thread);
}
