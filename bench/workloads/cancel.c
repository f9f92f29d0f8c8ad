// Cancels threads that are blocked in sem_wait, then joins them. Reports the time per thread.
#include "bench.h"

#include <stdlib.h>

static sem_t unposted_semaphore;
static atomic_long started_count;

static void *wait_until_cancelled(void *unused) {
    started_count++;
    sem_wait(&unposted_semaphore);
    return unused;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 10000, 1);
    end_options();

    CHECK(sem_init(&unposted_semaphore, 0, 0) == 0);
    // The first pthread_cancel loads libgcc_s, which is not a cost per thread.
    pthread_t first_thread = start_thread(wait_until_cancelled, 0);
    CHECK(pthread_cancel(first_thread) == 0 && join_thread(first_thread) == (long)PTHREAD_CANCELED);
    pthread_t *threads = start_threads(thread_count, wait_until_cancelled);
    while (started_count <= thread_count)
        sleep_for(MS);

    struct measurement start = start_measurement();
    for (long i = 0; i < thread_count; i++)
        CHECK(pthread_cancel(threads[i]) == 0);
    for (long i = 0; i < thread_count; i++)
        CHECK(join_thread(threads[i]) == (long)PTHREAD_CANCELED);
    report_measurement("cancel", finish_measurement(start, thread_count));
    report_metric("threads", (double)thread_count, "threads");
    free(threads);
}
