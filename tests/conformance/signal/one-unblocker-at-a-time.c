// A process-directed signal that every thread has blocked at some time reaches whichever thread unblocks it
// next.
#include "check.h"

#include <semaphore.h>

enum { THREAD_COUNT = 40, ROUND_COUNT = 3 };

static sem_t turns[THREAD_COUNT], step_done;
static atomic_long handler_id;
static __thread long own_id;

static void record_id(int sig, siginfo_t *info, void *context) {
    handler_id = own_id;
}

static void wait_for_semaphore(sem_t *semaphore) {
    while (sem_wait(semaphore))
        REQUIRE(errno == EINTR);
}

static void toggle_mask(long id) {
    own_id = id;
    for (int step = 0; step < 2 * ROUND_COUNT; step++) {
        wait_for_semaphore(&turns[id]);
        change_signal_mask(step % 2 ? SIG_BLOCK : SIG_UNBLOCK, SIGUSR1);
        sem_post(&step_done);
    }
}

static void run_step(long id) {
    sem_post(&turns[id]);
    wait_for_semaphore(&step_done);
}

static void expect_handler(long id) {
    WAIT_UNTIL(handler_id == id, "the handler ran on thread %ld, expected %ld", handler_id, id);
    handler_id = -1;
}

int main(void) {
    install_handler(SIGUSR1, record_id, 0);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    handler_id = -1;
    sem_init(&step_done, 0, 0);
    for (int id = 0; id < THREAD_COUNT; id++)
        sem_init(&turns[id], 0, 0);
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, THREAD_COUNT, toggle_mask);
    for (int i = 0; i < ROUND_COUNT * THREAD_COUNT; i++) {
        long id = i % THREAD_COUNT;
        // Every third thread finds the signal already pending.
        if (i % 3 == 0)
            REQUIRE(kill(getpid(), SIGUSR1) == 0);
        run_step(id);
        if (i % 3 != 0)
            REQUIRE(kill(getpid(), SIGUSR1) == 0);
        expect_handler(id);
        run_step(id);
    }
    join_threads(threads, THREAD_COUNT);
}
