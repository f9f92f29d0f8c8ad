// A relative sleep on the process's CPU clock ends although another thread keeps calling setgid, which
// interrupts every kernel thread.
#include "check.h"

static atomic_int is_finished;

static void sleep_on_process_clock(long id) {
    int error;
    struct timespec remaining = {0, 50000000};
    while ((error = clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &remaining, &remaining)) == EINTR) {
    }
    REQUIRE(error == 0);
    is_finished = 1;
}

int main(void) {
    pthread_t thread = start_thread(sleep_on_process_clock, 0);
    for (long deadline = get_time_ms() + TIMEOUT_MS; !is_finished; spin_ms(2)) {
        CHECK(get_time_ms() < deadline, "a sleep of 50 ms of CPU time did not end within %d ms", TIMEOUT_MS);
        REQUIRE(setgid(getgid()) == 0);
    }
    join_thread(thread);
}
