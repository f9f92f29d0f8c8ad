// Wake-up latency while other threads use the CPUs. Each scenario is described at its function.
#include "bench.h"

#define BURST_LENGTH 1000
#define BARRIER_WAITER_COUNT 200

enum scenario { AFTER_BURST, UNDER_SATURATION, MANY };

static long duration_ms, load_factor;
static sem_t request_semaphore, reply_semaphore;
static volatile long post_time_ns;

static sem_t *pair_semaphores;
static long pair_work_ns;
static atomic_bool is_wake_requested;

// Threads 2n and 2n + 1 wake each other after pair_work_ns of work. They also post request_semaphore when
// is_wake_requested is set.
static void *run_pair_member(void *argument) {
    long index = (long)argument;
    if (index & 1)
        CHECK(sem_post(&pair_semaphores[index ^ 1]) == 0);
    for (;;) {
        CHECK(sem_wait(&pair_semaphores[index]) == 0);
        run_fixed_work(pair_work_ns);
        if (is_wake_requested && atomic_exchange(&is_wake_requested, false)) {
            post_time_ns = get_time_ns();
            CHECK(sem_post(&request_semaphore) == 0);
        }
        CHECK(sem_post(&pair_semaphores[index ^ 1]) == 0);
    }
    return NULL;
}

static void start_pairs(long thread_count, long work_ns) {
    pair_work_ns = work_ns;
    pair_semaphores = allocate_array(thread_count, sizeof *pair_semaphores);
    for (long i = 0; i < thread_count; i++)
        CHECK(sem_init(&pair_semaphores[i], 0, 0) == 0);
    start_background_threads(thread_count, run_pair_member);
}

static void *reply_to_requests(void *unused) {
    for (;;) {
        CHECK(sem_wait(&request_semaphore) == 0);
        if (post_time_ns)
            record_sample(get_time_ns() - post_time_ns);
        CHECK(sem_post(&reply_semaphore) == 0);
    }
    return unused;
}

// After BURST_LENGTH immediate round trips, the waker computes for 2 ms while another CPU is idle.
static void measure_after_burst(void) {
    start_thread(reply_to_requests, 0);
    REPEAT_FOR_MS(duration_ms) {
        for (long remaining = BURST_LENGTH; remaining >= 0; remaining--) {
            post_time_ns = remaining ? 0 : get_time_ns();
            CHECK(sem_post(&request_semaphore) == 0);
            if (!remaining)
                run_fixed_work(2 * MS);
            CHECK(sem_wait(&reply_semaphore) == 0);
        }
    }
}

// The main thread is woken by one of many pairs that saturate the CPUs with 30 us of work per wake-up.
static void measure_under_saturation(void) {
    start_pairs(64 * load_factor, 30 * US);
    sleep_for(50 * MS);
    REPEAT_FOR_MS(duration_ms) {
        is_wake_requested = true;
        CHECK(sem_wait(&request_semaphore) == 0);
        record_sample(get_time_ns() - post_time_ns);
    }
}

static pthread_barrier_t barrier;

static void *wait_at_barrier(void *unused) {
    for (;;)
        pthread_barrier_wait(&barrier);
    return unused;
}

// The time until all threads that a barrier releases have run, while pairs use the CPUs.
static void measure_many(void) {
    CHECK(pthread_barrier_init(&barrier, NULL, BARRIER_WAITER_COUNT + 1) == 0);
    start_background_threads(BARRIER_WAITER_COUNT, wait_at_barrier);
    start_pairs(2 * load_factor, 100 * US);
    REPEAT_FOR_MS(duration_ms) {
        sleep_for(10 * MS);
        long start_ns = get_time_ns();
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        record_sample(get_time_ns() - start_ns);
    }
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    int scenario =
        get_choice_option("scenario", (const char *[]){"after-burst", "under-saturation", "many", NULL});
    load_factor = get_load_factor_option();
    duration_ms = get_integer_option("ms", 500, 1);
    end_options();

    CHECK(sem_init(&request_semaphore, 0, 0) == 0 && sem_init(&reply_semaphore, 0, 0) == 0);
    if (scenario == AFTER_BURST)
        measure_after_burst();
    else if (scenario == UNDER_SATURATION)
        measure_under_saturation();
    else
        measure_many();
    report_recorded_samples("latency");
}
