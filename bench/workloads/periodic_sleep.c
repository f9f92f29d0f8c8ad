// Reports the CPU time that a process uses in `ms` while its only active thread repeats a sleep of period_us.
#include "bench.h"

static long period_ns;
static atomic_long sleep_count;

static void *sleep_repeatedly(void *unused) {
    for (;; sleep_count++)
        sleep_for(period_ns);
    return unused;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    period_ns = get_integer_option("period_us", 10000, 0) * US;
    long duration_ms = get_integer_option("ms", 500, 1);
    end_options();

    start_thread(sleep_repeatedly, 0);
    sleep_for(50 * MS);
    long start_cpu_ns = get_cpu_time_ns();
    sleep_for(duration_ms * MS);
    report_metric("cpu_time", (double)(get_cpu_time_ns() - start_cpu_ns), "ns");
    CHECK(sleep_count > 0);
}
