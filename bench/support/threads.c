#include "bench.h"

#include <stdlib.h>

_Alignas(64) atomic_bool stop_requested;
static pthread_barrier_t start_barrier;
static void *(*worker_routine)(void *);

pthread_t start_thread(void *(*routine)(void *), long argument) {
    pthread_t thread;
    int error = pthread_create(&thread, NULL, routine, (void *)argument);
    if (error) {
        errno = error;
        fail_check(__FILE__, __LINE__, "pthread_create");
    }
    return thread;
}

long join_thread(pthread_t thread) {
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return (long)result;
}

bool try_start_thread(void *(*routine)(void *), long argument) {
    pthread_t thread;
    int error = pthread_create(&thread, NULL, routine, (void *)argument);
    CHECK(error == 0 || error == EAGAIN);
    return error == 0;
}

void start_background_threads(long count, void *(*routine)(void *)) {
    for (long i = 0; i < count; i++)
        start_thread(routine, i);
}

pthread_t *start_threads(long count, void *(*routine)(void *)) {
    pthread_t *threads = allocate_array(count, sizeof *threads);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(routine, i);
    return threads;
}

long join_threads(pthread_t *threads, long count) {
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum += join_thread(threads[i]);
    free(threads);
    return sum;
}

static void *run_worker(void *index) {
    pthread_barrier_wait(&start_barrier);
    return worker_routine(index);
}

struct measurement run_workers(long count, long duration_ms, void *(*routine)(void *)) {
    worker_routine = routine;
    CHECK(pthread_barrier_init(&start_barrier, NULL, (unsigned)count + 1) == 0);
    pthread_t *threads = start_threads(count, run_worker);
    // The measurement starts before the barrier, because the released workers may preempt this thread.
    struct measurement start = start_measurement();
    long deadline_ns = get_time_ns() + duration_ms * MS;
    pthread_barrier_wait(&start_barrier);
    sleep_until(deadline_ns);
    stop_requested = true;
    return finish_measurement(start, join_threads(threads, count));
}
