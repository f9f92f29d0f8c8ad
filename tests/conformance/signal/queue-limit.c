// RLIMIT_SIGPENDING limits the real-time signals queued for a thread: the sender gets EAGAIN, and every
// signal queued before that is received. Standard signals can still be sent.
#include "calls.h"
#include <sys/resource.h>

enum { PENDING_LIMIT = 64 };

static void run_worker(long id) {
    int sent = 0, received = 0, error;
    while (!(error = pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){sent})))
        CHECK(++sent <= PENDING_LIMIT, "more signals were queued than the limit allows");
    REQUIRE(error == EAGAIN);
    REQUIRE(raise(SIGUSR1) == 0 && is_signal_pending(SIGUSR1));
    sigset_t set = make_signal_set(SIGRTMIN);
    for (siginfo_t info; sigtimedwait(&set, &info, &(struct timespec){0}) > 0; received++)
        REQUIRE(info.si_int == received);
    CHECK(received == sent, "%d of %d signals arrived", received, sent);
}

int main(void) {
    if (setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){PENDING_LIMIT, PENDING_LIMIT}))
        return SKIP;
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    run_threads(1, run_worker);
}
