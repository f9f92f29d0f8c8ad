// A signal that every thread blocks never causes its default action, even if it arrives just as a
// sigtimedwait for it starts or returns.
#include "check.h"

enum { DURATION_MS = 700 };
static atomic_bool done;

static void run_waiter(long id) {
    sigset_t set = make_signal_set(SIGUSR1);
    while (!done)
        sigtimedwait(&set, NULL, &(struct timespec){0});
}

int main(void) {
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    pthread_t thread = start_thread(run_waiter, 0);
    for (long deadline = get_time_ms() + DURATION_MS; get_time_ms() < deadline;)
        REQUIRE(pthread_kill(thread, SIGUSR1) == 0);
    for (long deadline = get_time_ms() + DURATION_MS; get_time_ms() < deadline;)
        REQUIRE(kill(getpid(), SIGUSR1) == 0);
    done = 1;
    join_thread(thread);
}
