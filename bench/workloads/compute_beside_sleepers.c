// Reports the time per work unit of CPU-bound threads, while a quarter as many other threads alternate
// between 200 us of work and a 50 us sleep.
#include "bench.h"

static void *compute_and_sleep(void *unused) {
    for (;;) {
        run_fixed_work(200 * US);
        sleep_for(50 * US);
    }
    return unused;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long load_factor = get_load_factor_option(), duration_ms = get_integer_option("ms", 500, 1);
    end_options();

    start_compute_threads(12 * load_factor);
    start_background_threads(3 * load_factor, compute_and_sleep);
    struct measurement start = start_measurement();
    long initial_count = count_completed_work_units();
    sleep_for(duration_ms * MS);
    report_measurement("work_unit", finish_measurement(start, count_completed_work_units() - initial_count));
}
