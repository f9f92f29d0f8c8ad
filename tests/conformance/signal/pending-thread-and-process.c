// A signal can be pending for a thread and for its process simultaneously. poll leaves both pending sets
// unchanged.
#include "calls.h"

static long dequeue_signal(long sig) {
    sigset_t set = make_signal_set((int)sig);
    return sigtimedwait(&set, NULL, &(struct timespec){0});
}

static void check_pending_sets(int sig) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    change_signal_mask(SIG_BLOCK, sig);
    REQUIRE(kill(getpid(), sig) == 0 && raise(sig) == 0);
    REQUIRE(poll(&(struct pollfd){fds[1], POLLOUT, 0}, 1, 0) == 1);
    CHECK(FINISH_CALL(start_call(dequeue_signal, sig)) == sig,
          "signal %d is no longer pending for the process", sig);
    CHECK(dequeue_signal(sig) == sig, "signal %d is no longer pending for the thread", sig);
    close_pair(fds);
}

int main(void) {
    start_idle_thread();
    check_pending_sets(SIGUSR1);
    check_pending_sets(SIGRTMIN);
}
