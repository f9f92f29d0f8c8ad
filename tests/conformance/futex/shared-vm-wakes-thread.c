// sem_post in a clone(CLONE_VM | SIGCHLD) child wakes a thread of the parent that waits on the
// process-private semaphore, since private futexes are keyed by address space.
#include "check.h"

ALLOW_LOCKED_THREADS(2, "a concurrent CLONE_VM child requires the kernel-thread mode");

enum { WAIT_TIMEOUT_MS = 1000 };

static sem_t semaphore;
static char child_stack[256 << 10] __attribute__((aligned(16)));

static void wait_on_semaphore(long unused) {
    struct timespec deadline = make_deadline(CLOCK_MONOTONIC, WAIT_TIMEOUT_MS);
    int result = sem_clockwait(&semaphore, CLOCK_MONOTONIC, &deadline);
    CHECK(!result, "sem_clockwait gave errno %d: the child's sem_post did not wake it within %d ms", errno,
          WAIT_TIMEOUT_MS);
}

static int post_semaphore(void *unused) {
    return sem_post(&semaphore) ? 2 : 0;
}

int main(void) {
    sem_init(&semaphore, 0, 0);
    pthread_t waiter = start_thread(wait_on_semaphore, 0);
    sleep_ms(100);
    pid_t child = clone(post_semaphore, child_stack + sizeof child_stack, CLONE_VM | SIGCHLD, NULL);
    REQUIRE(child > 0);
    wait_for_child(child, 0);
    join_thread(waiter);
}
