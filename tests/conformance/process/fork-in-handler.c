// After a fork in a signal handler on an alternate stack, the child returns from the handler into the
// interrupted call, with the thread's signal mask and alternate stack.
#include "calls.h"

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

static char alternate_stack[128 << 10];
static int fds[2];
static volatile pid_t child_pid = -1;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    if (child_pid < 0)
        child_pid = _Fork();
}

static long wait_in_ppoll(long id) {
    stack_t stack = {.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack};
    sigset_t set = make_signal_set(SIGUSR2);
    REQUIRE(sigaltstack(&stack, NULL) == 0);
    change_signal_mask(SIG_BLOCK, SIGSYS);
    EXPECT_ERRNO(ppoll(&(struct pollfd){fds[0], POLLIN, 0}, 1, NULL, &set), EINTR);
    REQUIRE(child_pid >= 0 && is_signal_blocked(SIGSYS) && is_signal_blocked(SIGUSR1) &&
            !is_signal_blocked(SIGUSR2));
    REQUIRE(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == alternate_stack && !stack.ss_flags);
    if (child_pid)
        return child_pid;
    REQUIRE(gettid() == getpid());
    sleep_ms(1);
    _exit(0);
}

int main(void) {
    REQUIRE(pipe(fds) == 0);
    install_handler(SIGUSR1, handle_signal, SA_ONSTACK);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    struct call *call = START_BLOCKED_CALL(wait_in_ppoll, 0);
    pthread_kill(call->thread, SIGUSR1);
    wait_for_child((pid_t)FINISH_CALL(call), 0);
}
