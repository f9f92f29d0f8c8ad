// After mlockall(MCL_CURRENT | MCL_FUTURE) under an RLIMIT_MEMLOCK of 8 MiB, an unprivileged process
// can create at least 60 threads with 64 KiB stacks.
#include "child_process.h"
#include <sys/prctl.h>
#include <sys/resource.h>

enum { LIMIT_BYTES = 8 << 20, STACK_BYTES = 64 << 10, THREAD_COUNT = 60 };

static pthread_barrier_t barrier;

// Does not call free, which would give each thread a malloc arena.
static void *wait_for_all_threads(void *argument) {
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(void) {
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT_BYTES, LIMIT_BYTES}))
        return SKIP;
    drop_privileges();
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall failed with errno %d", errno);
    pthread_attr_t attr;
    REQUIRE(pthread_attr_init(&attr) == 0 && pthread_attr_setstacksize(&attr, STACK_BYTES) == 0);
    REQUIRE(pthread_barrier_init(&barrier, NULL, THREAD_COUNT) == 0);
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        int error = pthread_create(&threads[i], &attr, wait_for_all_threads, NULL);
        CHECK(!error, "pthread_create returned error %d after %d threads, expected %d threads", error, i,
              THREAD_COUNT);
    }
    join_threads(threads, THREAD_COUNT);
}
