// A garbage collector can suspend every thread in a handler that waits in sigsuspend. No suspended thread
// runs, and each thread's live data lies between the handler's frame and its stack top.
#include "check.h"

enum { THREAD_COUNT = 12, SUSPEND = SIGPWR, RESUME = SIGXCPU };
static struct {
    char *top;
    long *volatile low;
    atomic_long step_count;
} threads[THREAD_COUNT];
static __thread long thread_index;
static atomic_int ready_count, stopped, quit;
static sem_t ack;
static int release_pipe[2];

static void handle_resume(int sig, siginfo_t *info, void *context) {}

static void handle_suspend(int sig, siginfo_t *info, void *context) {
    int saved_errno = errno;
    sigset_t wait_mask;
    sigfillset(&wait_mask);
    sigdelset(&wait_mask, RESUME);
    threads[thread_index].low = __builtin_frame_address(0);
    sem_post(&ack);
    do
        sigsuspend(&wait_mask);
    while (stopped);
    sem_post(&ack);
    errno = saved_errno;
}

static void run_mutator(long id) {
    char byte;
    thread_index = id;
    threads[id].top = __builtin_frame_address(0);
    long root = 0x600d000000 + id;
    __asm__ volatile("" : "+r"(root));
    ready_count++;
    while (!quit) {
        threads[id].step_count++;
        if (id % 6 == 1) {
            void *volatile allocation = malloc(5000);
            free(allocation);
        }
        if (id % 6 == 2 || id % 6 == 3)
            usleep(500);
        if (id % 6 >= 4)
            REQUIRE(read(release_pipe[0], &byte, 1) == 0);
        __asm__ volatile("" : "+r"(root)); // keeps root in a register
    }
}

static void signal_all_threads(pthread_t *handles, int sig) {
    struct timespec deadline = make_deadline(CLOCK_REALTIME, TIMEOUT_MS);
    for (int i = 0; i < THREAD_COUNT; i++)
        REQUIRE(pthread_kill(handles[i], sig) == 0);
    for (int i = 0; i < THREAD_COUNT; i++)
        CHECK(!sem_timedwait(&ack, &deadline), "only %d threads acknowledged signal %d", i, sig);
}

int main(void) {
    pthread_t handles[THREAD_COUNT];
    REQUIRE(pipe(release_pipe) == 0 && sem_init(&ack, 0, 0) == 0);
    install_handler(SUSPEND, handle_suspend, SA_RESTART);
    install_handler(RESUME, handle_resume, SA_RESTART);
    change_signal_mask(SIG_BLOCK, RESUME);
    start_threads(handles, THREAD_COUNT, run_mutator);
    WAIT_UNTIL(ready_count == THREAD_COUNT, "only %d threads started", ready_count);
    for (int round = 0; round < 10; round++) {
        long step_count[THREAD_COUNT];
        stopped = 1;
        signal_all_threads(handles, SUSPEND);
        for (int i = 0; i < THREAD_COUNT; i++)
            step_count[i] = threads[i].step_count;
        sleep_ms(3);
        for (int i = 0; i < THREAD_COUNT; i++) {
            long root = 0x600d000000 + i, size = threads[i].top - (char *)threads[i].low;
            CHECK(step_count[i] == threads[i].step_count, "thread %d ran while stopped", i);
            CHECK(size > 0 && size < 1 << 20, "thread %d's handler is not on the thread's stack", i);
            CHECK(memmem(threads[i].low, size, &root, sizeof root), "thread %d's root is not on its stack",
                  i);
        }
        stopped = 0;
        signal_all_threads(handles, RESUME);
        sleep_ms(1);
    }
    quit = 1;
    close(release_pipe[1]);
    join_threads(handles, THREAD_COUNT);
}
