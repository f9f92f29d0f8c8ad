// A child process inherits the name of the thread that forked it, while other threads sleep on a CPU clock.
#include "calls.h"
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(get_thread_count(), "a thread that has forked is locked until its children are reaped");

static char initial_name[16];

static void fork_and_check(long id) {
    pid_t pid = fork_checked();
    if (!pid) {
        char name[16];
        REQUIRE(prctl(PR_GET_NAME, name) == 0);
        CHECK(!strcmp(name, initial_name), "a child has the name %s, expected %s", name, initial_name);
        _exit(0);
    }
    wait_for_child(pid, 0);
}

static void sleep_on_cpu_clock(long id) {
    clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &(struct timespec){LONG_TIMEOUT_S, 0}, NULL);
}

int main(void) {
    REQUIRE(prctl(PR_GET_NAME, initial_name) == 0);
    for (int round = 0; round < 4; round++) {
        REQUIRE(pthread_detach(start_thread(sleep_on_cpu_clock, 0)) == 0);
        sleep_ms(BLOCK_DELAY_MS);
        fork_and_check(0);
        run_threads(get_thread_count(), fork_and_check);
    }
}
