// While RLIMIT_SIGPENDING is 0, so that no real-time signal can be queued, more spinning threads than CPUs
// all run, and a sleeping thread wakes. After the limit is restored, seteuid returns while they still spin.
#include "calls.h"
#include <sys/resource.h>

static atomic_int started_count, stop;

static void spin_until_stopped(long id) {
    started_count++;
    while (!stop) {
    }
}

int main(void) {
    struct rlimit original_limit;
    pthread_t threads[MAX_THREADS];
    int thread_count = get_thread_count();
    start_idle_thread();
    REQUIRE(getrlimit(RLIMIT_SIGPENDING, &original_limit) == 0);
    REQUIRE(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, original_limit.rlim_max}) == 0);
    for (int i = 0; i < 3; i++)
        sleep_ms(50);
    start_threads(threads, thread_count, spin_until_stopped);
    WAIT_UNTIL(started_count == thread_count, "only %d of %d threads ran", started_count, thread_count);
    REQUIRE(setrlimit(RLIMIT_SIGPENDING, &original_limit) == 0);
    REQUIRE(seteuid(geteuid()) == 0);
    stop = 1;
    join_threads(threads, thread_count);
}
