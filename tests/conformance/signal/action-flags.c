// SA_NODEFER lets a handler nest, sa_mask defers other signals, SA_RESETHAND handles exactly one delivery
// among many threads, and sigaction returns an action as it was set.
#include "calls.h"

static __thread volatile int depth, max_depth, entry_count, sighup_count;
static atomic_int one_shot_count;

static void handle_sighup(int sig, siginfo_t *info, void *context) {
    sighup_count++;
}

static void raise_recursively(int sig, siginfo_t *info, void *context) {
    if (++depth > max_depth)
        max_depth = depth;
    sleep_ms(1);
    if (++entry_count < 4)
        raise(sig);
    depth--;
}

static void raise_sighup(int sig, siginfo_t *info, void *context) {
    raise(SIGHUP);
    sleep_ms(1);
    CHECK(!sighup_count && is_signal_pending(SIGHUP), "sa_mask did not defer SIGHUP");
    change_signal_mask(SIG_BLOCK, SIGTERM);
}

static void handle_one_shot(int sig, siginfo_t *info, void *context) {
    one_shot_count++;
}

static void run_worker(long id) {
    raise(SIGWINCH);
    raise(id % 2 ? SIGUSR1 : SIGUSR2);
    CHECK(entry_count == 4 && max_depth == (id % 2 ? 4 : 1), "%d entries nested %d deep", entry_count,
          max_depth);
    raise(SIGINT);
    CHECK(sighup_count == 1 && !is_signal_blocked(SIGTERM), "the mask was not restored after a handler");
}

int main(void) {
    start_idle_thread();
    struct sigaction action = {.sa_sigaction = raise_sighup, .sa_flags = SA_SIGINFO | SA_RESTART}, old;
    action.sa_mask = make_signal_set(SIGHUP);
    sigaddset(&action.sa_mask, SIGSYS);
    sigaddset(&action.sa_mask, SIGKILL);
    REQUIRE(sigaction(SIGINT, &action, NULL) == 0);
    install_handler(SIGHUP, handle_sighup, 0);
    install_handler(SIGUSR1, raise_recursively, SA_NODEFER);
    install_handler(SIGUSR2, raise_recursively, 0);
    install_handler(SIGWINCH, handle_one_shot, SA_RESETHAND);
    run_threads(get_thread_count(), run_worker);

    CHECK(one_shot_count == 1, "a one-shot handler ran %d times", one_shot_count);
    REQUIRE(sigaction(SIGWINCH, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
    REQUIRE(sigaction(SIGINT, NULL, &old) == 0 && old.sa_sigaction == raise_sighup);
    REQUIRE((old.sa_flags & (SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER)) == action.sa_flags);
    REQUIRE(sigismember(&old.sa_mask, SIGSYS) && !sigismember(&old.sa_mask, SIGKILL));
    REQUIRE(!sigismember(&old.sa_mask, SIGTERM));
    EXPECT_ERRNO(sigaction(SIGKILL, &action, NULL), EINVAL);
    EXPECT_ERRNO(sigaction(SIGSTOP, &action, NULL), EINVAL);
}
