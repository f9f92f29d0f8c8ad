// One thread can change the priority of another after RLIMIT_NPROC has been set to 0, in a process whose
// threads have all been blocked in the kernel at once.
#include "calls.h"
#include "child_process.h"
#include <sys/resource.h>

ALLOW_LOCKED_THREADS(1, "a thread has its own nice value");

enum { WAITER_COUNT = 6, MAX_NICE = 19 };
static sem_t *shared_semaphore;
static int release_pipe[2];

static long wait_for_semaphore(long unused) {
    return sem_wait(shared_semaphore);
}

static long read_nice_after_release(long unused) {
    read_byte(release_pipe[0]);
    return getpriority(PRIO_PROCESS, 0);
}

int main(void) {
    drop_privileges();
    shared_semaphore = map_shared_memory(sizeof(sem_t));
    REQUIRE(sem_init(shared_semaphore, 1, 0) == 0 && pipe(release_pipe) == 0);
    struct call *waiters[WAITER_COUNT];
    for (int i = 0; i < WAITER_COUNT; i++)
        wait_until_asleep(waiters[i] = start_call(wait_for_semaphore, 0));
    struct call *target = start_call(read_nice_after_release, 0);
    wait_until_asleep(target);
    REQUIRE(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0);
    for (int i = 0; i < WAITER_COUNT; i++)
        REQUIRE(sem_post(shared_semaphore) == 0);
    for (int i = 0; i < WAITER_COUNT; i++)
        REQUIRE(FINISH_CALL(waiters[i]) == 0);
    REQUIRE(setpriority(PRIO_PROCESS, target->tid, MAX_NICE) == 0);
    write_byte(release_pipe[1], 0);
    REQUIRE(FINISH_CALL(target) == MAX_NICE);
}
