// After threads have been preempted while RLIMIT_SIGPENDING was 0, so that no real-time signal could be
// queued, seteuid still changes the effective uid of every thread and every kernel task. Needs root.
#include "calls.h"
#include "task_ids.h"
#include <sys/resource.h>

enum { NOBODY_ID = 65534, SPINNER_COUNT = 10 };
static atomic_int started_count, stop;

static void spin_until_stopped(long id) {
    started_count++;
    while (!stop) {
    }
    CHECK(geteuid() == NOBODY_ID, "thread %ld has effective uid %d, expected %d", id, geteuid(), NOBODY_ID);
}

int main(void) {
    if (geteuid())
        return SKIP;
    struct rlimit original_limit;
    pthread_t threads[SPINNER_COUNT];
    start_id_inspector();
    start_idle_thread();
    REQUIRE(getrlimit(RLIMIT_SIGPENDING, &original_limit) == 0);
    REQUIRE(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, original_limit.rlim_max}) == 0);
    start_threads(threads, SPINNER_COUNT, spin_until_stopped);
    WAIT_UNTIL(started_count == SPINNER_COUNT, "only %d threads started", started_count);
    sleep_ms(50);
    REQUIRE(setrlimit(RLIMIT_SIGPENDING, &original_limit) == 0);

    REQUIRE(seteuid(NOBODY_ID) == 0);
    expect_effective_id("Uid:", NOBODY_ID);
    stop = 1;
    join_threads(threads, SPINNER_COUNT);
}
