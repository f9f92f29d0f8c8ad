// Ignoring a signal discards it from the pending sets of the process and of every thread. A signal that is
// sent while both ignored and blocked stays pending, and is delivered to a handler installed later.
#include "calls.h"

static pthread_barrier_t barrier;
static __thread volatile int signal_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void wait_at_barrier(void) {
    pthread_barrier_wait(&barrier);
}

static void run_worker(long id) {
    raise(SIGUSR1);
    raise(SIGRTMIN);
    raise(SIGRTMIN);
    raise(SIGWINCH);
    wait_at_barrier();
    wait_at_barrier();
    REQUIRE(!is_signal_pending(SIGUSR1) && !is_signal_pending(SIGRTMIN) && !is_signal_pending(SIGWINCH));
    raise(SIGUSR1);
    REQUIRE(is_signal_pending(SIGUSR1));
    wait_at_barrier();
    wait_at_barrier();
    change_signal_mask(SIG_UNBLOCK, SIGUSR1);
    change_signal_mask(SIG_UNBLOCK, SIGRTMIN);
    CHECK(signal_count == 1, "the handler ran %d times, expected 1", signal_count);
}

int main(void) {
    pthread_t threads[4];
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    change_signal_mask(SIG_BLOCK, SIGWINCH);
    pthread_barrier_init(&barrier, NULL, ARRAY_SIZE(threads) + 1);
    start_threads(threads, ARRAY_SIZE(threads), run_worker);
    kill(getpid(), SIGUSR1);
    kill(getpid(), SIGRTMIN);
    wait_at_barrier();
    signal(SIGUSR1, SIG_IGN);
    signal(SIGRTMIN, SIG_IGN);
    signal(SIGWINCH, SIG_DFL);
    wait_at_barrier();
    wait_at_barrier();
    install_handler(SIGUSR1, handle_signal, 0);
    install_handler(SIGRTMIN, handle_signal, 0);
    wait_at_barrier();
    join_threads(threads, ARRAY_SIZE(threads));
}
