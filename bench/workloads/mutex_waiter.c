// Reports the time to acquire a mutex whose owner holds it for 20 us and relocks it immediately, while the
// other CPUs compute.
#include "bench.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile bool is_held;

static void hold_mutex(long work_ns) {
    pthread_mutex_lock(&mutex);
    CHECK(!is_held);
    is_held = true;
    run_fixed_work(work_ns);
    is_held = false;
    pthread_mutex_unlock(&mutex);
}

static void *relock_forever(void *unused) {
    for (;;)
        hold_mutex(20 * US);
    return unused;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long cpu_count = get_cpu_count_option(), duration_ms = get_integer_option("ms", 500, 1);
    end_options();

    start_thread(relock_forever, 0);
    start_compute_threads(cpu_count - 1);
    REPEAT_FOR_MS(duration_ms) {
        sleep_for(MS);
        long start_ns = get_time_ns();
        hold_mutex(0);
        record_sample(get_time_ns() - start_ns);
    }
    report_recorded_samples("latency");
}
