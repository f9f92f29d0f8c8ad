// A ring of threads passes a token; each thread waits on its own semaphore. With two threads it is a
// ping-pong. Reports the time per switch.
#include "bench.h"

static sem_t *semaphores; // the main thread waits on the last one
static long hop_count;

static void *forward_token(void *index) {
    sem_t *own_semaphore = &semaphores[(long)index];
    for (;;) {
        CHECK(sem_wait(own_semaphore) == 0);
        hop_count++;
        CHECK(sem_post(own_semaphore + 1) == 0);
    }
    return NULL;
}

static void circulate_token(long thread_count) {
    hop_count++;
    CHECK(sem_post(&semaphores[0]) == 0);
    CHECK(sem_wait(&semaphores[thread_count - 1]) == 0);
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 2, 2), duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    semaphores = allocate_array(thread_count, sizeof *semaphores);
    for (long i = 0; i < thread_count; i++)
        CHECK(sem_init(&semaphores[i], 0, 0) == 0);
    start_background_threads(thread_count - 1, forward_token);
    circulate_token(thread_count);

    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop))
        circulate_token(thread_count);
    CHECK(hop_count == (loop.iteration_count + 1) * thread_count);
    report_timed_loop("switch", &loop, thread_count);
    report_metric("threads", (double)thread_count, "threads");
}
