// Threads sleep until deadlines that are gap_us apart, in permuted order, so the wake-up rate does not depend
// on the thread count. Reports the lateness, and the process's CPU time per timer.
#include "bench.h"

// A prime above any thread count, so multiplication by it permutes the indexes.
#define PERMUTATION_FACTOR 1000000007L

static long thread_count, round_count, interval_ns, first_deadline_ns;
static long *lateness_ns;
static pthread_barrier_t start_barrier;
static atomic_long finished_count;
static sem_t all_finished;

static void *run_timers(void *index) {
    pthread_barrier_wait(&start_barrier);
    for (long timer_index = (long)index * PERMUTATION_FACTOR % thread_count;
         timer_index < thread_count * round_count; timer_index += thread_count) {
        long deadline_ns = first_deadline_ns + timer_index * interval_ns;
        sleep_until(deadline_ns);
        lateness_ns[timer_index] = get_time_ns() - deadline_ns;
        CHECK(lateness_ns[timer_index] >= 0);
    }
    if (++finished_count == thread_count)
        sem_post(&all_finished);
    // Keeps the number of armed timers constant, and excludes thread exits from the measurement.
    sleep_for(3600 * SECOND);
    return NULL;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    thread_count = get_integer_option("threads", 10000, 1);
    interval_ns = get_integer_option("gap_us", 20, 1) * US;
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    round_count = (duration_ms * MS / interval_ns + thread_count - 1) / thread_count;
    if (round_count == 0)
        round_count = 1;
    lateness_ns = allocate_array(thread_count * round_count, sizeof *lateness_ns);
    CHECK(pthread_barrier_init(&start_barrier, NULL, (unsigned)thread_count + 1) == 0);
    CHECK(sem_init(&all_finished, 0, 0) == 0);
    long start_ns = get_time_ns();
    start_background_threads(thread_count, run_timers);
    // Arming all timers takes less time than creating the threads did.
    first_deadline_ns = get_time_ns() + (get_time_ns() - start_ns) + 50 * MS;
    pthread_barrier_wait(&start_barrier);

    sleep_until(first_deadline_ns);
    long cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    CHECK(sem_wait(&all_finished) == 0);
    cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
    report_metric("timer", (double)cpu_ns / (double)(thread_count * round_count), "ns");
    report_samples("lateness", lateness_ns, thread_count * round_count);
    report_metric("threads", (double)thread_count, "threads");
}
