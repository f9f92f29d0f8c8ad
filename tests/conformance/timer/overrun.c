// A periodic POSIX timer queues one signal while that is blocked, and counts further expirations as overruns,
// with both SIGEV_SIGNAL and SIGEV_THREAD_ID.
#include "calls.h"

static void check_overruns(long notify) {
    timer_t timer;
    siginfo_t info;
    sigset_t set = make_signal_set(SIGRTMIN);
    struct sigevent event = {.sigev_notify = (int)notify, .sigev_signo = SIGRTMIN, .sigev_value = {42}};
    event._sigev_un._tid = gettid();
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL) == 0);
    WAIT_UNTIL(is_signal_pending(SIGRTMIN), "the timer never fired");
    sleep_ms(30);
    REQUIRE(sigwaitinfo(&set, &info) == SIGRTMIN && info.si_code == SI_TIMER && info.si_int == 42);
    CHECK(info.si_overrun >= 25, "only %d overruns in 30 periods", info.si_overrun);
    REQUIRE(timer_getoverrun(timer) == info.si_overrun && timer_delete(timer) == 0);
    int queued = 0;
    while (sigtimedwait(&set, NULL, &(struct timespec){0}) > 0)
        queued++;
    CHECK(queued <= 1, "one timer had %d signals queued", queued);
}

int main(void) {
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    join_thread(start_thread(check_overruns, SIGEV_SIGNAL));
    join_thread(start_thread(check_overruns, SIGEV_THREAD_ID));
}
