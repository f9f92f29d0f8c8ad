// Threads increment a counter under one mutex, which they hold for work_ns. With one thread it is
// uncontended. Reports the time per lock and unlock.
#include "bench.h"

static _Alignas(64) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long counter, work_ns;

static void *increment_counter(void *unused) {
    (void)unused;
    const long hold_ns = work_ns;
    long operation_count = 0;
    for (; !is_stop_requested(); operation_count++) {
        pthread_mutex_lock(&mutex);
        counter++;
        run_fixed_work(hold_ns);
        pthread_mutex_unlock(&mutex);
    }
    return (void *)operation_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 1, 1), duration_ms = get_integer_option("ms", 1000, 1);
    work_ns = get_integer_option("work_ns", 0, 0);
    end_options();

    struct measurement result = run_workers(thread_count, duration_ms, increment_counter);
    CHECK(counter == result.operation_count);
    report_measurement("lock", result);
}
