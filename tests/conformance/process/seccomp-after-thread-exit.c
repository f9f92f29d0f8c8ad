// The seccomp filters of threads that have exited affect no later thread, even after their resources have
// been reclaimed.
#include "seccomp_filter.h"
#include <sys/personality.h>

ALLOW_LOCKED_THREADS(
    80, "each thread of the first round has its own filter, and of the second its own personality");

enum { THREAD_COUNT = 80, RECLAIM_DELAY_MS = 2200 };
static pthread_barrier_t barrier;

static void deny_syscalls(long unused) {
    install_filter(SYS_getuid, SECCOMP_RET_ERRNO | EACCES);
    install_filter(SYS_getppid, SECCOMP_RET_ERRNO | EACCES);
    pthread_barrier_wait(&barrier);
}

static void check_after_personality_change(long unused) {
    if (personality(ADDR_NO_RANDOMIZE) == -1)
        _exit(SKIP);
    REQUIRE(getppid() >= 0);
    pthread_barrier_wait(&barrier);
}

int main(void) {
    REQUIRE(pthread_barrier_init(&barrier, NULL, THREAD_COUNT) == 0);
    run_threads(THREAD_COUNT, deny_syscalls);
    sleep_ms(RECLAIM_DELAY_MS);
    run_threads(THREAD_COUNT, check_after_personality_change);
}
