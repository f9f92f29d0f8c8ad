// A periodic process-directed SIGVTALRM that the main thread blocks does not extend its
// semtimedop timeout.
#include "check.h"
#include <sys/sem.h>

enum {
    WAIT_TIMEOUT_MS = 100,
    MAX_ELAPSED_MS = 600,
    SIGNAL_PERIOD_MS = 10,
    MAX_SEND_MS = 1000,
    PROCESS_COUNT = 14
};

static atomic_int is_finished;

static void ignore_tick(int sig, siginfo_t *info, void *context) {}

// Uses kill because the kernel directs an ITIMER_VIRTUAL signal to the running thread first,
// which would rarely involve the main thread.
static void send_ticks(long unused) {
    change_signal_mask(SIG_UNBLOCK, SIGVTALRM);
    for (long end_ms = get_time_ms() + MAX_SEND_MS; !is_finished && get_time_ms() < end_ms;) {
        spin_ms(SIGNAL_PERIOD_MS);
        kill(getpid(), SIGVTALRM);
    }
}

static void check_timeout(void) {
    pthread_t sender = start_thread(send_ticks, 0);
    int semaphore_id = semget(IPC_PRIVATE, 1, 0600);
    REQUIRE(semaphore_id >= 0);
    struct sembuf decrement = {.sem_op = -1};
    struct timespec timeout = {0, WAIT_TIMEOUT_MS * 1000000L};
    long start_ms = get_time_ms();
    int error = semtimedop(semaphore_id, &decrement, 1, &timeout) ? errno : 0;
    long elapsed_ms = get_time_ms() - start_ms;
    semctl(semaphore_id, 0, IPC_RMID);
    CHECK(error == EAGAIN, "semtimedop gave errno %d, expected EAGAIN", error);
    CHECK(elapsed_ms < MAX_ELAPSED_MS, "semtimedop with a %d ms timeout took %ld ms", WAIT_TIMEOUT_MS,
          elapsed_ms);
    is_finished = 1;
    join_thread(sender);
}

int main(void) {
    if (semctl(semget(IPC_PRIVATE, 1, 0600), 0, IPC_RMID))
        return SKIP;
    install_handler(SIGVTALRM, ignore_tick, SA_RESTART);
    change_signal_mask(SIG_BLOCK, SIGVTALRM);
    // The result can depend on scheduling at the first pthread_create, so each round uses a new process.
    for (int process = 0; process < PROCESS_COUNT; process++) {
        pid_t child = fork_checked();
        if (!child) {
            check_timeout();
            _exit(0);
        }
        wait_for_child(child, 0);
    }
}
