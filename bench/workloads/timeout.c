// Reports the lateness of a sem_timedwait that always times out, in an otherwise idle process.
#include "bench.h"

static long timeout_ns, duration_ms;

static void *wait_repeatedly(void *unused) {
    (void)unused;
    sem_t unposted_semaphore;
    CHECK(sem_init(&unposted_semaphore, 0, 0) == 0);
    REPEAT_FOR_MS(duration_ms) {
        long expiry_ns = read_clock_ns(CLOCK_REALTIME) + timeout_ns;
        struct timespec deadline = to_timespec(expiry_ns);
        CHECK(sem_timedwait(&unposted_semaphore, &deadline) == -1 && errno == ETIMEDOUT);
        record_sample(read_clock_ns(CLOCK_REALTIME) - expiry_ns);
    }
    report_recorded_samples("lateness");
    return NULL;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    timeout_ns = get_integer_option("timeout_us", 500, 1) * US;
    duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    join_thread(start_thread(wait_repeatedly, 0));
}
