// A timer on the main thread's CPU clock, created before any other thread, counts only the main thread's CPU
// time.
#include "check.h"

ALLOW_LOCKED_THREADS(1, "a CPU-time timer measures one kernel thread");

enum { LIMIT_MS = 60 };
static volatile sig_atomic_t expired;

static void handle_timer_signal(int sig, siginfo_t *info, void *context) {
    expired = 1;
}

int main(void) {
    timer_t timer;
    install_handler(SIGALRM, handle_timer_signal, 0);
    REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, LIMIT_MS * 1000000L}}, NULL) == 0);
    join_thread(start_thread(spin_ms, 3L * LIMIT_MS));
    CHECK(!expired, "another thread's CPU time was counted");
    for (long deadline = get_time_ms() + TIMEOUT_MS; !expired; spin_ms(1))
        CHECK(get_time_ms() < deadline, "the main thread's CPU time was not counted");
}
