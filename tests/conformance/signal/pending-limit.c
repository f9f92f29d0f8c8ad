// pthread_sigqueue of a real-time signal fails with EAGAIN when RLIMIT_SIGPENDING is 0.
#include "check.h"
#include <sys/resource.h>

static void wait_forever(long unused) {
    for (;;)
        pause();
}

int main(void) {
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    pthread_t target = start_thread(wait_forever, 0);
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_SIGPENDING, &limit) == 0);
    limit.rlim_cur = 0;
    REQUIRE(setrlimit(RLIMIT_SIGPENDING, &limit) == 0);
    int error = pthread_sigqueue(target, SIGRTMIN, (union sigval){0});
    CHECK(error == EAGAIN, "pthread_sigqueue returned %d with RLIMIT_SIGPENDING 0, expected EAGAIN", error);
}
