// The pending thread-directed signal of a deleted POSIX timer is not delivered (Linux 6.13 and later).
#include "check.h"

static __thread volatile sig_atomic_t handled_count;

static void count_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

static int count_signals_after_delete(void) {
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN};
    event._sigev_un._tid = gettid();
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL) == 0);
    WAIT_UNTIL(is_signal_pending(SIGRTMIN), "the timer's signal did not become pending");
    REQUIRE(timer_delete(timer) == 0);
    change_signal_mask(SIG_UNBLOCK, SIGRTMIN);
    return handled_count;
}

static void check_deleted_timer(long unused) {
    int signal_count = count_signals_after_delete();
    CHECK(!signal_count, "%d signals were delivered after timer_delete, expected 0", signal_count);
}

int main(void) {
    install_handler(SIGRTMIN, count_signal, 0);
    // Detects an older kernel while the process is still single-threaded.
    if (count_signals_after_delete())
        return SKIP;
    run_threads(1, check_deleted_timer);
}
