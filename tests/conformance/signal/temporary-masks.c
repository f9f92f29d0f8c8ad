// sigsuspend, ppoll, pselect and epoll_pwait replace the signal mask atomically. The handler runs under the
// temporary mask, uc_sigmask holds the original one, and a ready descriptor takes precedence over a pending
// signal.
#include "calls.h"
#include <sys/epoll.h>

enum { SUSPEND, PPOLL, PSELECT, EPOLL_PWAIT, VARIANT_COUNT };
static int fds[2], epoll;
static atomic_int signal_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    sigset_t *saved = &((ucontext_t *)context)->uc_sigmask;
    CHECK(is_signal_blocked(SIGUSR2), "the handler does not run under the temporary mask");
    CHECK(sigismember(saved, SIGUSR1) && !sigismember(saved, SIGUSR2), "the context lacks the old mask");
    signal_count++;
}

static long wait_masked(long variant) {
    sigset_t set = make_signal_set(SIGUSR2);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(fds[0], &readable);
    long result = variant == SUSPEND   ? sigsuspend(&set)
                  : variant == PPOLL   ? ppoll(&(struct pollfd){fds[0], POLLIN, 0}, 1, NULL, &set)
                  : variant == PSELECT ? pselect(fds[0] + 1, &readable, NULL, NULL, NULL, &set)
                                       : epoll_pwait(epoll, &(struct epoll_event){0}, 1, -1, &set);
    CHECK(is_signal_blocked(SIGUSR1) && !is_signal_blocked(SIGUSR2), "wait %ld did not restore the mask",
          variant);
    return result;
}

static void check_temporary_mask(long variant) {
    signal_count = 0;
    raise(SIGUSR1);
    EXPECT_ERRNO(wait_masked(variant), EINTR);
    kill(getpid(), SIGUSR1);
    EXPECT_ERRNO(wait_masked(variant), EINTR);
    struct call *call = START_BLOCKED_CALL(wait_masked, variant);
    pthread_kill(call->thread, SIGUSR1);
    EXPECT_ERRNO(FINISH_CALL(call), EINTR);
    call = START_BLOCKED_CALL(wait_masked, variant);
    kill(getpid(), SIGUSR1);
    EXPECT_ERRNO(FINISH_CALL(call), EINTR);
    CHECK(signal_count == 4, "wait %ld ran %d handlers, expected 4", variant, signal_count);
    if (variant == SUSPEND)
        return;
    write_byte(fds[1], 0);
    raise(SIGUSR1);
    CHECK(wait_masked(variant) == 1 && signal_count == 4 && is_signal_pending(SIGUSR1),
          "wait %ld handled the signal although a descriptor was ready", variant);
    read_byte(fds[0]);
}

int main(void) {
    REQUIRE(pipe(fds) == 0 && (epoll = epoll_create1(0)) >= 0);
    REQUIRE(epoll_ctl(epoll, EPOLL_CTL_ADD, fds[0], &(struct epoll_event){.events = EPOLLIN}) == 0);
    install_handler(SIGUSR1, handle_signal, SA_RESTART);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    for (int variant = 0; variant < VARIANT_COUNT; variant++)
        join_thread(start_thread(check_temporary_mask, variant));
}
