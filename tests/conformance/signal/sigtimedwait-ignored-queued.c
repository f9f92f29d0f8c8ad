// An ignored signal that is queued for a thread which does not block it is discarded, although the thread
// waits for it in sigwaitinfo and the main thread blocks it.
#include "calls.h"

static long wait_for_either_signal(long unused) {
    change_signal_mask(SIG_UNBLOCK, SIGUSR1);
    sigset_t set = make_signal_set(SIGUSR1);
    sigaddset(&set, SIGUSR2);
    return sigwaitinfo(&set, NULL);
}

int main(void) {
    signal(SIGUSR1, SIG_IGN);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    change_signal_mask(SIG_BLOCK, SIGUSR2);
    struct call *call = start_call(wait_for_either_signal, 0);
    wait_until_asleep(call);
    REQUIRE(pthread_sigqueue(call->thread, SIGUSR1, (union sigval){0}) == 0);
    REQUIRE(pthread_kill(EXPECT_BLOCKED(call)->thread, SIGUSR2) == 0);
    REQUIRE(FINISH_CALL(call) == SIGUSR2);
}
