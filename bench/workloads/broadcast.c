// One thread broadcasts on a condition variable and waits until every waiter has acknowledged. Reports the
// time per broadcast.
#include "bench.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t generation_changed = PTHREAD_COND_INITIALIZER,
                      all_acknowledged = PTHREAD_COND_INITIALIZER;
static long generation, pending_count;

static void *acknowledge_broadcasts(void *unused) {
    (void)unused;
    pthread_mutex_lock(&mutex);
    for (long seen_generation = 0;; seen_generation++) {
        while (generation == seen_generation)
            pthread_cond_wait(&generation_changed, &mutex);
        CHECK(generation == seen_generation + 1);
        if (--pending_count == 0)
            pthread_cond_signal(&all_acknowledged);
    }
    return NULL;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 64, 1), duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    start_background_threads(thread_count, acknowledge_broadcasts);
    pthread_mutex_lock(&mutex);
    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop)) {
        generation++;
        pending_count = thread_count;
        pthread_cond_broadcast(&generation_changed);
        while (pending_count > 0)
            pthread_cond_wait(&all_acknowledged, &mutex);
    }
    report_timed_loop("broadcast", &loop, 1);
}
