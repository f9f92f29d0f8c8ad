// pidfd_send_signal(PIDFD_SELF_THREAD) runs the handler on the calling thread before it returns.
#include "check.h"

enum { SELF_THREAD_PIDFD = -10000, THREAD_COUNT = 4, ROUND_COUNT = 10 };

static __thread volatile sig_atomic_t handled_count;

static void count_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

static void signal_self(long index) {
    for (int sent_count = 1; sent_count <= ROUND_COUNT; sent_count++) {
        REQUIRE(syscall(SYS_pidfd_send_signal, SELF_THREAD_PIDFD, SIGUSR1, NULL, 0) == 0);
        CHECK(handled_count == sent_count, "thread %ld handled %d signals, expected %d", index, handled_count,
              sent_count);
        sleep_ms(1);
    }
}

int main(void) {
    if (syscall(SYS_pidfd_send_signal, SELF_THREAD_PIDFD, 0, NULL, 0))
        return SKIP;
    install_handler(SIGUSR1, count_signal, 0);
    run_threads(THREAD_COUNT, signal_self);
    CHECK(!handled_count, "the main thread handled %d signals, expected 0", handled_count);
}
