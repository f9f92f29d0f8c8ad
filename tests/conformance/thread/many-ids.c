// With thousands of live threads, tids are unique and each identifies its thread.
#include "check.h"

enum { THREAD_COUNT = 3000, STACK_BYTES = 64 << 10 };

static pid_t tids[THREAD_COUNT];
static pthread_t threads[THREAD_COUNT];
static sem_t started, finished;

static void publish_tid(long index) {
    tids[index] = gettid();
    REQUIRE(sem_post(&started) == 0 && sem_wait(&finished) == 0);
}

int main(void) {
    pthread_attr_t attributes;
    REQUIRE(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0);
    REQUIRE(sem_init(&started, 0, 0) == 0 && sem_init(&finished, 0, 0) == 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        threads[i] = start_thread_with_attr(&attributes, publish_tid, i);
        REQUIRE(sem_wait(&started) == 0);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        REQUIRE(tgkill(getpid(), tids[i], 0) == 0);
        for (int j = 0; j < i; j++)
            CHECK(tids[i] != tids[j], "two live threads have tid %d", tids[i]);
    }
    for (int i = 0; i < THREAD_COUNT; i++)
        REQUIRE(sem_post(&finished) == 0);
    join_threads(threads, THREAD_COUNT);
}
