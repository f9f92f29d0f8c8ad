// Threads repeatedly compute for work_ns and wait at a barrier. Reports the time per barrier cycle.
#include "bench.h"

#include <limits.h>

static pthread_barrier_t barrier;
static atomic_long total_cycle_count = LONG_MAX;
static long work_ns;

// Returns 1 in exactly one thread per cycle, and 0 in the others.
static long run_cycle(void) {
    run_fixed_work(work_ns);
    int result = pthread_barrier_wait(&barrier);
    return result == PTHREAD_BARRIER_SERIAL_THREAD;
}

static void *run_cycles(void *unused) {
    (void)unused;
    long serial_count = 0;
    for (long cycle = 0; cycle < total_cycle_count; cycle++)
        serial_count += run_cycle();
    return (void *)serial_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 32, 2), duration_ms = get_integer_option("ms", 1000, 1);
    work_ns = get_integer_option("work_ns", 0, 0);
    end_options();

    CHECK(pthread_barrier_init(&barrier, NULL, (unsigned)thread_count) == 0);
    pthread_t *threads = start_threads(thread_count - 1, run_cycles);
    long serial_count = 0;
    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop))
        serial_count += run_cycle();
    total_cycle_count = loop.iteration_count + 1;
    serial_count += run_cycle();
    CHECK(serial_count + join_threads(threads, thread_count - 1) == total_cycle_count);
    // Existing result files store this metric under this name.
    report_timed_loop("meeting", &loop, 1);
}
