// Pending signals are dequeued in the kernel's order: thread-directed before process-directed, synchronous
// signals first, then by number. A standard signal keeps only its first value. Handlers of signals that one
// call unblocks run in reverse order.
#include "calls.h"

static int handled_signals[3], count;

static void record_signal(int sig, siginfo_t *info, void *context) {
    handled_signals[count++] = sig;
}

static void queue_to_thread(int sig, int value) {
    REQUIRE(pthread_sigqueue(pthread_self(), sig, (union sigval){value}) == 0);
}

static void queue_to_process(int sig, int value) {
    REQUIRE(sigqueue(getpid(), sig, (union sigval){value}) == 0);
}

static void expect_next_signal(int sig, int value) {
    sigset_t all;
    siginfo_t info = {0};
    sigfillset(&all);
    int actual = sigtimedwait(&all, &info, &(struct timespec){0});
    CHECK(actual == sig && info.si_int == value, "dequeued signal %d with value %d, expected %d with %d",
          actual, info.si_int, sig, value);
}

static void run_worker(long id) {
    queue_to_process(SIGRTMIN + 1, 1);
    queue_to_process(SIGRTMIN, 2);
    queue_to_process(SIGRTMIN + 1, 3);
    queue_to_process(SIGHUP, 4);
    queue_to_process(SIGHUP, 5);
    queue_to_thread(SIGRTMAX, 6);
    queue_to_thread(SIGTERM, 7);
    queue_to_thread(SIGTERM, 8);
    queue_to_thread(SIGHUP, 9);
    queue_to_thread(SIGSEGV, 10);
    expect_next_signal(SIGSEGV, 10);
    expect_next_signal(SIGHUP, 9);
    expect_next_signal(SIGTERM, 7);
    expect_next_signal(SIGRTMAX, 6);
    expect_next_signal(SIGHUP, 4);
    expect_next_signal(SIGRTMIN, 2);
    expect_next_signal(SIGRTMIN + 1, 1);
    expect_next_signal(SIGRTMIN + 1, 3);
    expect_next_signal(-1, 0);

    for (int i = 0; i < 500; i++)
        queue_to_thread(SIGRTMIN, i);
    for (int i = 0; i < 500; i++)
        expect_next_signal(SIGRTMIN, i);

    for (int i = 0; i < ARRAY_SIZE(handled_signals); i++) {
        install_handler(SIGRTMIN + i, record_signal, 0);
        queue_to_thread(SIGRTMIN + i, 0);
    }
    sigset_t empty_set;
    sigemptyset(&empty_set);
    REQUIRE(pthread_sigmask(SIG_SETMASK, &empty_set, NULL) == 0 && count == ARRAY_SIZE(handled_signals));
    for (int i = 0; i < ARRAY_SIZE(handled_signals); i++)
        CHECK(handled_signals[i] == SIGRTMIN + 2 - i, "handler %d ran for signal %d", i, handled_signals[i]);
}

int main(void) {
    sigset_t all;
    sigfillset(&all);
    REQUIRE(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    run_threads(1, run_worker);
}
