// A signal whose default action terminates the process does so even if its target waits for it in
// sigtimedwait, unless that thread had blocked it.
#include "check.h"

static void wait_for_signal(long unused) {
    sigset_t set = make_signal_set(SIGUSR1);
    sigwaitinfo(&set, NULL);
}

static void check_child(int how, int expected_signal) {
    pid_t child = fork_checked();
    if (!child) {
        change_signal_mask(how, SIGUSR1);
        pthread_t waiter = start_thread(wait_for_signal, 0);
        sleep_ms(50); // the result is the same if the wait has not begun
        REQUIRE(pthread_kill(waiter, SIGUSR1) == 0);
        join_thread(waiter);
        _exit(0);
    }
    wait_for_child(child, expected_signal);
}

int main(void) {
    check_child(SIG_BLOCK, 0);
    check_child(SIG_UNBLOCK, SIGUSR1);
}
