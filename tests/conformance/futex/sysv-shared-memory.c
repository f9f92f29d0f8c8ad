// A futex in System V shared memory is shared between two attachments, and still works after one is detached.
#include "calls.h"
#include <sys/shm.h>

static long wait_at_address(long address) {
    return call_futex((void *)address, FUTEX_WAIT, 0);
}

static void expect_wake(char *wait_address, char *wake_address) {
    struct call *call = START_BLOCKED_CALL(wait_at_address, (long)wait_address);
    WAIT_UNTIL(call_futex(wake_address, FUTEX_WAKE, 1) == 1, "FUTEX_WAKE at %p found no waiter at %p",
               wake_address, wait_address);
    REQUIRE(FINISH_CALL(call) == 0);
}

int main(void) {
    start_idle_thread();
    int segment = shmget(IPC_PRIVATE, 4096, 0600);
    if (segment < 0)
        return SKIP;
    char *first = shmat(segment, NULL, 0), *second = shmat(segment, NULL, 0);
    REQUIRE(shmctl(segment, IPC_RMID, NULL) == 0);
    expect_wake(first, second);
    REQUIRE(shmdt(first) == 0);
    expect_wake(second, second);
}
