// A CLONE_VM child that was created before the first thread wakes that thread through a private semaphore.
#include "calls.h"

ALLOW_LOCKED_THREADS(2, "a concurrent CLONE_VM child requires the kernel-thread mode");

static sem_t request, reply;
static char child_stack[256 << 10] __attribute__((aligned(16)));

static int answer_request(void *unused) {
    return sem_wait(&request) || sem_post(&reply) ? 2 : 0;
}

static long wait_for_reply(long unused) {
    return sem_wait(&reply);
}

int main(void) {
    REQUIRE(!sem_init(&request, 0, 0) && !sem_init(&reply, 0, 0));
    pid_t child = clone(answer_request, child_stack + sizeof child_stack, CLONE_VM | SIGCHLD, NULL);
    REQUIRE(child > 0);
    struct call *call = START_BLOCKED_CALL(wait_for_reply, 0);
    REQUIRE(sem_post(&request) == 0 && FINISH_CALL(call) == 0);
    wait_for_child(child, 0);
}
