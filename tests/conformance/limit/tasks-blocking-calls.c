// Existing threads keep running after RLIMIT_NPROC is set to 0: while all other threads are blocked
// in flock, the holder of the lock wakes from a sleep and releases it.
#include "child_process.h"
#include <stdbool.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { CHILD_TIMEOUT_MS = 2000 };

static int lock_fds[MAX_THREADS];
static pthread_barrier_t barrier;

static void lock_and_unlock(long index) {
    pthread_barrier_wait(&barrier);
    REQUIRE(flock(lock_fds[index], LOCK_EX) == 0);
    REQUIRE(flock(lock_fds[index], LOCK_UN) == 0);
}

static void run_child(void) {
    drop_privileges();
    int thread_count = get_thread_count();
    int holder_fd = memfd_create("lock", 0);
    REQUIRE(holder_fd >= 0 && flock(holder_fd, LOCK_EX) == 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", holder_fd);
    for (int i = 0; i < thread_count; i++)
        REQUIRE((lock_fds[i] = open(path, O_RDONLY)) >= 0);
    REQUIRE(pthread_barrier_init(&barrier, NULL, thread_count + 1) == 0);
    pthread_t threads[MAX_THREADS];
    start_threads(threads, thread_count, lock_and_unlock);
    REQUIRE(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0);
    pthread_barrier_wait(&barrier);
    sleep_ms(100);
    REQUIRE(flock(holder_fd, LOCK_UN) == 0);
    join_threads(threads, thread_count);
}

int main(void) {
    pid_t pid = fork_checked();
    if (!pid) {
        run_child();
        _exit(0);
    }
    CHECK(wait_for_exit(pid, CHILD_TIMEOUT_MS), "deadlock: the threads in flock did not finish within %d ms",
          CHILD_TIMEOUT_MS);
}
