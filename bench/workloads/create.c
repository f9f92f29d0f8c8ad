// Creates a batch of threads that each compute for work_ns, then joins them. Reports the time per thread.
#include "bench.h"

#include <stdlib.h>

static long work_ns;

static void *increment_index(void *index) {
    run_fixed_work(work_ns);
    return (void *)((long)index + 1);
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long batch_size = get_integer_option("batch", 1, 1), duration_ms = get_integer_option("ms", 1000, 1);
    work_ns = get_integer_option("work_ns", 0, 0);
    end_options();

    pthread_t *threads = allocate_array(batch_size, sizeof *threads);
    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop)) {
        for (long i = 0; i < batch_size; i++)
            threads[i] = start_thread(increment_index, i);
        for (long i = 0; i < batch_size; i++)
            CHECK(join_thread(threads[i]) == i + 1);
    }
    free(threads);
    report_timed_loop("create", &loop, batch_size);
}
