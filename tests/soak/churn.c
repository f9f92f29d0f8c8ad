// Reads commands from stdin, and prints "done" after each:
//   churn COUNT   creates and joins COUNT threads, at most PARENT_COUNT * BATCH_SIZE at a time
//   burst COUNT   creates COUNT concurrent threads, prints "peak", reads a line, and joins them
#include "../support/check.h"
#include <malloc.h>

enum { PARENT_COUNT = 4, BATCH_SIZE = 100, STACK_SIZE = 128 << 10, GUARD_INSTALL = 102 };
static pthread_attr_t attr;
static pthread_barrier_t barrier;

static void *return_argument(void *arg) {
    return arg;
}

static void *wait_at_barriers(void *arg) {
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return arg;
}

static void create_threads(pthread_t *threads, long count, void *(*function)(void *)) {
    for (long i = 0; i < count; i++)
        CHECK(!pthread_create(&threads[i], &attr, function, &threads[i]),
              "pthread_create failed for thread %ld", i);
}

static void join_and_verify(pthread_t *threads, long count) {
    for (long i = 0; i < count; i++)
        REQUIRE(join_thread(threads[i]) == &threads[i]);
}

static void run_batches(long count) {
    pthread_t threads[BATCH_SIZE];
    for (; count > 0; count -= BATCH_SIZE) {
        create_threads(threads, BATCH_SIZE, return_argument);
        join_and_verify(threads, BATCH_SIZE);
    }
}

static void run_burst(long count) {
    char line[8];
    pthread_t *threads = calloc(count, sizeof *threads);
    REQUIRE(threads && pthread_barrier_init(&barrier, NULL, count + 1) == 0);
    create_threads(threads, count, wait_at_barriers);
    pthread_barrier_wait(&barrier);
    dprintf(1, "peak\n");
    REQUIRE(fgets(line, sizeof line, stdin));
    pthread_barrier_wait(&barrier);
    join_and_verify(threads, count);
    pthread_barrier_destroy(&barrier);
    free(threads);
}

int main(void) {
    pthread_attr_init(&attr);
    REQUIRE(pthread_attr_setstacksize(&attr, STACK_SIZE) == 0);
    // Before Linux 6.13 each guard is a mapping, and a burst would exceed vm.max_map_count.
    if (madvise(NULL, 0, GUARD_INSTALL))
        pthread_attr_setguardsize(&attr, 0);

    for (char line[64]; fgets(line, sizeof line, stdin);) {
        long count = atol(line + strlen("churn "));
        if (line[0] == 'b') {
            run_burst(count);
        } else {
            pthread_t parents[PARENT_COUNT];
            for (int i = 0; i < PARENT_COUNT; i++)
                parents[i] = start_thread(run_batches, count / PARENT_COUNT);
            join_threads(parents, PARENT_COUNT);
        }
        malloc_trim(0); // releases glibc's per-thread TLS vectors, which goro does not own
        dprintf(1, "done\n");
    }
}
