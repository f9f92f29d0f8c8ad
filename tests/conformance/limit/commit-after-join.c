// The stacks of joined threads, except for glibc's 40 MiB cache, no longer count against RLIMIT_DATA:
// under a 320 MiB limit, sbrk(200 MiB) succeeds after 24 threads with 8 MiB stacks have been joined.
#include "check.h"
#include <sys/resource.h>

enum { THREAD_COUNT = 24, STACK_BYTES = 8 << 20, LIMIT_BYTES = 320 << 20, INCREMENT_BYTES = 200 << 20 };

static pthread_barrier_t barrier;

// Does not call free, which would give each thread a malloc arena.
static void *wait_for_all_threads(void *argument) {
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(void) {
    if (setrlimit(RLIMIT_DATA, &(struct rlimit){LIMIT_BYTES, LIMIT_BYTES}))
        return SKIP;
    if (sbrk(INCREMENT_BYTES) == (void *)-1)
        return SKIP;
    REQUIRE(sbrk(-INCREMENT_BYTES) != (void *)-1);
    pthread_attr_t attr;
    REQUIRE(pthread_attr_init(&attr) == 0 && pthread_attr_setstacksize(&attr, STACK_BYTES) == 0);
    REQUIRE(pthread_barrier_init(&barrier, NULL, THREAD_COUNT) == 0);
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        REQUIRE(pthread_create(&threads[i], &attr, wait_for_all_threads, NULL) == 0);
    join_threads(threads, THREAD_COUNT);
    CHECK(sbrk(INCREMENT_BYTES) != (void *)-1, "sbrk(%d MiB) after the joins failed with errno %d",
          INCREMENT_BYTES >> 20, errno);
}
