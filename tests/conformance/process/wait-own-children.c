// waitpid with __WNOTHREAD finds a child that the calling thread forked, also when the caller is the
// main thread and has slept between the fork and the wait while other threads were running.
#include "check.h"
#include <stdbool.h>

enum { ROUND_COUNT = 40 };

static atomic_bool is_stopping;

static void compute_and_sleep(long id) {
    while (!is_stopping) {
        spin_ms(1);
        sleep_ms(1);
    }
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    start_threads(threads, get_thread_count(), compute_and_sleep);
    long deadline = get_time_ms() + 1500;
    for (int round = 0; round < ROUND_COUNT && get_time_ms() < deadline; round++) {
        pid_t pid = fork_checked();
        if (!pid)
            _exit(0);
        sleep_ms(5);
        int status;
        pid_t result = waitpid(pid, &status, __WNOTHREAD);
        CHECK(result == pid, "round %d: waitpid(%d, __WNOTHREAD) returned %d with errno %d", round, pid,
              result, errno);
        expect_status(status, 0);
    }
    is_stopping = true;
    join_threads(threads, get_thread_count());
}
