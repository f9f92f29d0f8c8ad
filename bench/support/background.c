#include "bench.h"

#define WORK_UNIT_NS (50 * US)

// The padding keeps the counters of two threads in different cache lines.
static struct {
    atomic_long value;
    char padding[64];
} * work_unit_counts;
static long compute_thread_count;

long get_cpu_count_option(void) {
    return get_integer_option("cpus", get_allowed_cpu_count(), 1);
}

long get_load_factor_option(void) {
    long cpu_count = get_cpu_count_option();
    return cpu_count * get_integer_option("scale", 1, 1);
}

static void *compute_forever(void *index) {
    for (;; work_unit_counts[(long)index].value++)
        run_fixed_work(WORK_UNIT_NS);
    return NULL;
}

void start_compute_threads(long count) {
    compute_thread_count = count;
    work_unit_counts = allocate_array(count, sizeof *work_unit_counts);
    start_background_threads(count, compute_forever);
}

long count_completed_work_units(void) {
    long total = 0;
    for (long i = 0; i < compute_thread_count; i++)
        total += work_unit_counts[i].value;
    return total;
}
