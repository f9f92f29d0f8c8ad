// The main thread's CLOCK_THREAD_CPUTIME_ID does not decrease across the first pthread_create.
#include "check.h"

enum { MAX_PROCESS_COUNT = 500, DURATION_MS = 2000, CPU_TIME_MS = 2 };

static void return_immediately(long unused) {}

int main(void) {
    long end_ms = get_time_ms() + DURATION_MS;
    for (int process = 0; process < MAX_PROCESS_COUNT && get_time_ms() < end_ms; process++) {
        pid_t child = fork_checked();
        if (child) {
            wait_for_child(child, 0);
            continue;
        }
        long before_ms;
        while ((before_ms = get_clock_ms(CLOCK_THREAD_CPUTIME_ID)) < CPU_TIME_MS) {
        }
        pthread_t thread = start_thread(return_immediately, 0);
        // Half of the processes block before they read the clock again.
        if (process % 2)
            join_thread(thread);
        long after_ms = get_clock_ms(CLOCK_THREAD_CPUTIME_ID);
        CHECK(after_ms >= before_ms, "process %d: CLOCK_THREAD_CPUTIME_ID decreased from %ld ms to %ld ms",
              process, before_ms, after_ms);
        _exit(0);
    }
}
