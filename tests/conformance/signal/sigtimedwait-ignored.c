// A signal that is ignored and not blocked is discarded when it is sent, so sigtimedwait does not return it.
#include "check.h"

static atomic_int is_finished;

static void wait_for_signal(long unused) {
    sigset_t set = make_signal_set(SIGUSR1);
    int result = sigtimedwait(&set, NULL, &(struct timespec){0, 200000000});
    CHECK(result == -1 && errno == EAGAIN, "sigtimedwait returned %d (errno %d), expected -1 with EAGAIN",
          result, errno);
    is_finished = 1;
}

int main(void) {
    signal(SIGUSR1, SIG_IGN);
    pthread_t waiter = start_thread(wait_for_signal, 0);
    for (long end_ms = get_time_ms() + 1000; !is_finished; sleep_ms(10)) {
        CHECK(get_time_ms() < end_ms, "sigtimedwait with a 200 ms timeout did not return within 1000 ms");
        pthread_kill(waiter, SIGUSR1);
    }
    join_thread(waiter);
}
