// Each of 18 nice values, more than goro has scheduling groups, applies only to the threads that have it and
// to their child processes, whether a thread sets its own or another thread sets it.
#include "check.h"
#include <sys/resource.h>

enum { VALUE_COUNT = 18 };

ALLOW_LOCKED_THREADS(2 * VALUE_COUNT + 1, "a thread is locked if no scheduling group has its nice value");

static pthread_barrier_t barrier;
static pid_t tids[VALUE_COUNT];

static void check_nice(long expected) {
    for (int i = 0; i < 3; i++, sleep_ms(1)) {
        int value = getpriority(PRIO_PROCESS, 0);
        CHECK(value == expected, "the nice value is %d, expected %ld", value, expected);
    }
}

// A child process has the state of the kernel thread that forked it.
static void check_nice_with_child(long expected) {
    check_nice(expected);
    pid_t pid = fork_checked();
    if (!pid) {
        check_nice(expected);
        _exit(0);
    }
    wait_for_child(pid, 0);
}

static void run_worker(long id) {
    tids[id] = gettid();
    check_nice(0);
    REQUIRE(setpriority(PRIO_PROCESS, 0, id + 1) == 0);
    join_thread(start_thread(check_nice_with_child, id + 1));
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    check_nice_with_child(id + 2);
}

static void check_unchanged_thread(long id) {
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    check_nice_with_child(0);
}

int main(void) {
    if (getpriority(PRIO_PROCESS, 0) != 0)
        return SKIP;
    REQUIRE(pthread_barrier_init(&barrier, NULL, VALUE_COUNT + 2) == 0);
    pthread_t unchanged_thread = start_thread(check_unchanged_thread, 0);
    pthread_t threads[VALUE_COUNT];
    start_threads(threads, VALUE_COUNT, run_worker);
    pthread_barrier_wait(&barrier);
    check_nice_with_child(0);
    for (int i = 0; i < VALUE_COUNT; i++)
        REQUIRE(setpriority(PRIO_PROCESS, tids[i], i + 2) == 0);
    REQUIRE(setpriority(PRIO_PROCESS, 0, 3) == 0);
    pthread_barrier_wait(&barrier);
    check_nice_with_child(3);
    join_threads(threads, VALUE_COUNT);
    join_thread(unchanged_thread);
}
