// No two live threads of a process and its children have the same tid.
#include "check.h"

enum { PROCESS_COUNT = 4, THREAD_COUNT = 32, TOTAL_COUNT = PROCESS_COUNT * THREAD_COUNT };

static struct {
    pthread_barrier_t barrier;
    pid_t tids[TOTAL_COUNT];
} * shared;
static int process_index;

static void publish_tid(long index) {
    shared->tids[process_index * THREAD_COUNT + index] = gettid();
    pthread_barrier_wait(&shared->barrier);
}

int main(void) {
    shared = map_shared_memory(sizeof *shared);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    REQUIRE(pthread_barrier_init(&shared->barrier, &attributes, TOTAL_COUNT) == 0);
    pid_t children[PROCESS_COUNT];
    for (int i = 1; i < PROCESS_COUNT; i++) {
        children[i] = fork_checked();
        if (!children[i]) {
            process_index = i;
            run_threads(THREAD_COUNT, publish_tid);
            _exit(0);
        }
    }
    run_threads(THREAD_COUNT, publish_tid);
    for (int i = 1; i < PROCESS_COUNT; i++)
        wait_for_child(children[i], 0);
    for (int i = 0; i < TOTAL_COUNT; i++)
        for (int j = 0; j < i; j++)
            CHECK(shared->tids[i] != shared->tids[j], "two live threads have tid %d", shared->tids[i]);
}
