// Reports the lateness of a 1 ms sleep among CPU-bound threads: by default, two per CPU.
#include "bench.h"

static atomic_long started_count;

static void *spin_until_stopped(void *unused) {
    (void)unused;
    started_count++;
    while (!is_stop_requested())
        continue;
    return NULL;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long spinner_count = get_integer_option("spinners", 2 * get_allowed_cpu_count(), 0),
         duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    pthread_t *threads = start_threads(spinner_count, spin_until_stopped);
    while (started_count < spinner_count)
        sleep_for(MS);
    REPEAT_FOR_MS(duration_ms)
    record_sample(measure_sleep_lateness(MS));
    stop_requested = true;
    join_threads(threads, spinner_count);
    report_recorded_samples("lateness");
}
