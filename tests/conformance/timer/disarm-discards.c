// Disarming a POSIX timer discards its pending signal (Linux 6.13 and later), whether that is directed to a
// thread or to the process.
#include "check.h"

static atomic_int handled_count;

static void count_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

static int count_signals_after_disarming(int sig, int notify) {
    struct sigevent event = {.sigev_notify = notify, .sigev_signo = sig};
    event._sigev_un._tid = gettid();
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL) == 0);
    WAIT_UNTIL(is_signal_pending(sig), "the timer's signal %d did not become pending", sig);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){0}, NULL) == 0);
    change_signal_mask(SIG_UNBLOCK, sig);
    change_signal_mask(SIG_BLOCK, sig);
    REQUIRE(timer_delete(timer) == 0);
    return handled_count;
}

static void check_timers(long unused) {
    CHECK(!count_signals_after_disarming(SIGRTMIN, SIGEV_THREAD_ID),
          "a thread-directed signal was delivered");
    CHECK(!count_signals_after_disarming(SIGRTMIN, SIGEV_SIGNAL), "a process-directed signal was delivered");
}

int main(void) {
    install_handler(SIGRTMIN, count_signal, 0);
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    // Detects an older kernel while the process is still single-threaded.
    if (count_signals_after_disarming(SIGRTMIN, SIGEV_THREAD_ID))
        return SKIP;
    run_threads(1, check_timers);
}
