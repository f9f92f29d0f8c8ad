// A vfork child wakes threads of its parent, both while it keeps running and just before it exits.
#include "check.h"

static sem_t request, reply, last_request;
static volatile int has_child_received_reply;

static int wait_on_semaphore(sem_t *semaphore) {
    struct timespec deadline = make_deadline(CLOCK_MONOTONIC, TIMEOUT_MS);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline);
}

static void answer_request(long unused) {
    REQUIRE(sem_wait(&request) == 0);
    REQUIRE(sem_post(&reply) == 0);
}

static void wait_for_last_request(long unused) {
    REQUIRE(sem_wait(&last_request) == 0);
}

int main(void) {
    REQUIRE(!sem_init(&request, 0, 0) && !sem_init(&reply, 0, 0) && !sem_init(&last_request, 0, 0));
    pthread_t threads[] = {start_thread(answer_request, 0), start_thread(wait_for_last_request, 0)};
    sleep_ms(50);
    // NOLINTBEGIN(clang-analyzer-unix.Vfork,clang-analyzer-security.insecureAPI.vfork): the subject of the
    // case
    pid_t child = vfork();
    if (!child) {
        sem_post(&request);
        has_child_received_reply = wait_on_semaphore(&reply) == 0;
        sem_post(&last_request);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-unix.Vfork,clang-analyzer-security.insecureAPI.vfork)
    REQUIRE(child > 0);
    wait_for_child(child, 0);
    CHECK(has_child_received_reply, "the child received no reply within %d ms", TIMEOUT_MS);
    join_threads(threads, ARRAY_SIZE(threads));
}
