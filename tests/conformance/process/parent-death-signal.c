// PR_SET_PDEATHSIG refers to the thread that forked the child: the signal is sent when that thread exits, and
// not when other threads do.
#include "check.h"
#include <sys/prctl.h>

enum { THREAD_COUNT = 4 };

ALLOW_LOCKED_THREADS(THREAD_COUNT, "a thread that has forked is locked until its children are reaped");

static pid_t children[THREAD_COUNT];
static atomic_int *armed_count, forked_count;
static sem_t exit_semaphores[THREAD_COUNT];

static void run_forking_thread(long id) {
    pid_t child = fork_checked();
    if (!child) {
        REQUIRE(prctl(PR_SET_PDEATHSIG, SIGTERM) == 0);
        ++*armed_count;
        sleep_ms(TIMEOUT_MS);
        _exit(0);
    }
    children[id] = child;
    forked_count++;
    sem_wait(&exit_semaphores[id]);
}

static void sleep_briefly(long id) {
    sleep_ms(2);
}

int main(void) {
    pthread_t threads[THREAD_COUNT];
    armed_count = map_shared_memory(sizeof *armed_count);
    for (int i = 0; i < THREAD_COUNT; i++)
        sem_init(&exit_semaphores[i], 0, 0);
    start_threads(threads, THREAD_COUNT, run_forking_thread);
    WAIT_UNTIL(*armed_count == THREAD_COUNT && forked_count == THREAD_COUNT, "the children did not start");
    for (int i = 0; i < THREAD_COUNT; i++) {
        run_threads(get_thread_count(), sleep_briefly);
        int status;
        CHECK(waitpid(children[i], &status, WNOHANG) == 0,
              "a child was signalled while its parent thread was alive");
        sem_post(&exit_semaphores[i]);
        join_thread(threads[i]);
        REQUIRE(waitpid(children[i], &status, 0) == children[i]);
        CHECK(status == SIGTERM, "a child was not signalled when its parent thread exited");
    }
}
