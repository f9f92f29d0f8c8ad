// A child of fork or vfork inherits every signal action exactly, including the flags and mask of one that has
// no handler, whether the program has set few actions or all of them.
#include "calls.h"

static struct sigaction expected_actions[NSIG];

static void handle_signal(int signal) {}

static void do_nothing(long id) {}

static void set_action(int signal, void (*handler)(int), int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaddset(&action.sa_mask, SIGHUP);
    REQUIRE(sigaction(signal, &action, NULL) == 0);
}

// Returns the first signal whose action differs from `expected_actions`, or 0.
static int find_changed_action(void) {
    for (int signal = 1; signal < NSIG; signal++) {
        const struct sigaction *expected = &expected_actions[signal];
        struct sigaction action;
        if (!sigaction(signal, NULL, &action) &&
            (action.sa_handler != expected->sa_handler || action.sa_flags != expected->sa_flags ||
             sigismember(&action.sa_mask, SIGHUP) != sigismember(&expected->sa_mask, SIGHUP)))
            return signal;
    }
    return 0;
}

static void check_children(void) {
    for (int signal = 1; signal < NSIG; signal++)
        sigaction(signal, NULL, &expected_actions[signal]);
    pid_t pid = fork_checked();
    if (!pid)
        _exit(find_changed_action());
    wait_for_child(pid, 0);
    pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!pid)
        _exit(find_changed_action()); // NOLINT(clang-analyzer-unix.Vfork)
    REQUIRE(pid > 0);
    wait_for_child(pid, 0);
}

int main(void) {
    set_action(SIGCHLD, SIG_DFL, SA_NOCLDSTOP);
    set_action(SIGUSR1, handle_signal, SA_RESTART);
    run_threads(1, do_nothing);
    check_children();

    set_action(SIGPIPE, SIG_IGN, SA_NODEFER);
    set_action(SIGPROF, SIG_IGN, 0);
    set_action(SIGSEGV, handle_signal, SA_ONSTACK);
    check_children();

    for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
        set_action(signal, SIG_DFL, SA_RESTART);
    check_children();
}
