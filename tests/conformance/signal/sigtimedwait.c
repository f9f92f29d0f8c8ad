// A signal that a thread waits for bypasses its handler, and only one of several waiters receives it. Another
// handled signal ends the wait with EINTR. si_code, si_pid and si_uid match the kernel's.
#include "calls.h"

static siginfo_t received_info;
static atomic_int handled_count, completed_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

// libc's wrapper would turn SI_TKILL into SI_USER.
static long wait_for_signal(long sig) {
    sigset_t set = make_signal_set((int)sig);
    long result =
        syscall(SYS_rt_sigtimedwait, &set, &received_info, &(struct timespec){LONG_TIMEOUT_S, 0}, 8);
    CHECK(is_signal_blocked((int)sig), "the wait left its signal unblocked");
    return result;
}

static void receive_one_signal(long id) {
    sigset_t set = make_signal_set(SIGRTMIN);
    // The kernel returns EINTR to a waiter that it woke for a signal that another waiter dequeued.
    while (sigwaitinfo(&set, NULL) != SIGRTMIN)
        REQUIRE(errno == EINTR);
    completed_count++;
}

int main(void) {
    install_handler(SIGUSR1, handle_signal, 0);
    install_handler(SIGUSR2, noop_handler, SA_RESTART);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    change_signal_mask(SIG_BLOCK, SIGWINCH);

    struct call *call = START_BLOCKED_CALL(wait_for_signal, SIGUSR1);
    pthread_kill(call->thread, SIGUSR1);
    REQUIRE(FINISH_CALL(call) == SIGUSR1 && !handled_count);
    REQUIRE(received_info.si_code == SI_TKILL && received_info.si_pid == getpid() &&
            received_info.si_uid == getuid());
    call = START_BLOCKED_CALL(wait_for_signal, SIGWINCH);
    kill(getpid(), SIGWINCH);
    REQUIRE(FINISH_CALL(call) == SIGWINCH && received_info.si_code == SI_USER &&
            received_info.si_pid == getpid());
    EXPECT_ERRNO(INTERRUPT_CALL(START_BLOCKED_CALL(wait_for_signal, SIGUSR1), SIGUSR2), EINTR);

    sigset_t set = make_signal_set(SIGUSR1);
    EXPECT_ERRNO(sigtimedwait(&set, NULL, &(struct timespec){0, 1000000000}), EINVAL);
    EXPECT_ERRNO(syscall(SYS_rt_sigtimedwait, &set, NULL, NULL, 16), EINVAL);

    pthread_t threads[6];
    start_threads(threads, ARRAY_SIZE(threads), receive_one_signal);
    for (int i = 1; i <= ARRAY_SIZE(threads); i++) {
        kill(getpid(), SIGRTMIN);
        WAIT_UNTIL(completed_count >= i, "no waiter received signal %d", i);
        sleep_ms(BLOCK_DELAY_MS);
        CHECK(completed_count == i, "%d signals woke %d waiters", i, completed_count);
    }
    join_threads(threads, ARRAY_SIZE(threads));
}
