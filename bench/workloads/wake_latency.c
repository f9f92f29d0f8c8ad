// Reports the time until a woken thread runs, when a CPU is idle and the waker keeps running. Needs two CPUs.
#include "bench.h"

static sem_t wake_semaphore;
static atomic_long start_time_ns;

static void *record_start_times(void *unused) {
    (void)unused;
    for (;;) {
        CHECK(sem_wait(&wake_semaphore) == 0);
        start_time_ns = get_time_ns();
    }
    return NULL;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    CHECK(sem_init(&wake_semaphore, 0, 0) == 0);
    start_thread(record_start_times, 0);
    REPEAT_FOR_MS(duration_ms) {
        // Long enough for the other CPU to stop spinning and become idle.
        spin_for(MS);
        start_time_ns = 0;
        long post_time_ns = get_time_ns();
        CHECK(sem_post(&wake_semaphore) == 0);
        while (!start_time_ns)
            continue;
        record_sample(start_time_ns - post_time_ns);
    }
    report_recorded_samples("latency");
}
