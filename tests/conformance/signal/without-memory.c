// With the address space exhausted, sigsuspend and pthread_sigqueue still work, a queued signal keeps its
// value, and pthread_cancel cancels.
#include "check.h"

#include <sys/resource.h>

enum { THREAD_COUNT = 16, PAGE_BYTES = 4096, SIGNAL_COUNT = 8 };

static pthread_barrier_t barrier;
static __thread volatile int handled_count;
static atomic_int finished_count;

static void check_value(int sig, siginfo_t *info, void *context) {
    CHECK(info->si_code == SI_QUEUE && info->si_int == handled_count, "signal %d has si_code %d and value %d",
          handled_count, info->si_code, info->si_int);
    handled_count++;
}

static void wait_for_cancellation(long id) {
    for (;;)
        pause();
}

static void receive_signals(long id) {
    sigset_t empty_set;
    sigemptyset(&empty_set);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    while (handled_count < SIGNAL_COUNT)
        EXPECT_ERRNO(sigsuspend(&empty_set), EINTR);
    finished_count++;
    wait_for_cancellation(id);
}

static void cancel_thread(pthread_t thread) {
    REQUIRE(pthread_cancel(thread) == 0);
    REQUIRE(join_thread(thread) == PTHREAD_CANCELED);
}

int main(void) {
    install_handler(SIGRTMIN, check_value, 0);
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    pthread_barrier_init(&barrier, NULL, THREAD_COUNT + 1);
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, THREAD_COUNT, receive_signals);
    // Loads libgcc_s, which needs memory.
    pthread_t exiting_thread;
    REQUIRE(pthread_create(&exiting_thread, NULL, (void *(*)(void *))(void (*)(void))pthread_exit, NULL) ==
            0);
    join_thread(exiting_thread);
    pthread_barrier_wait(&barrier);
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){PAGE_BYTES, RLIM_INFINITY}) == 0);
    for (int value = 0; value < SIGNAL_COUNT; value++)
        for (int i = 0; i < THREAD_COUNT; i++)
            REQUIRE(pthread_sigqueue(threads[i], SIGRTMIN, (union sigval){value}) == 0);
    pthread_barrier_wait(&barrier);
    WAIT_UNTIL(finished_count == THREAD_COUNT, "only %d threads received their signals", finished_count);
    for (int i = 0; i < THREAD_COUNT; i++)
        cancel_thread(threads[i]);
}
