// Every catchable signal, including SIGSYS and SIGURG, is available to the program: none has a handler
// initially or arrives without being sent, each can be blocked, handled, ignored or reset, and urgent data
// raises SIGURG.
#include "check.h"

static atomic_int counts[NSIG];

static int is_catchable(int sig) {
    return sig != SIGKILL && sig != SIGSTOP && (sig < 32 || sig >= SIGRTMIN);
}

static void handle_signal(int sig, siginfo_t *info, void *context) {
    counts[sig]++;
}

static void spin_and_sleep(long id) {
    spin_ms(25);
    CHECK(usleep(2000) == 0 && poll(NULL, 0, 2) == 0, "a sleep was interrupted although no signal was sent");
}

static void send_each_signal(long id) {
    for (int sig = 1; sig < NSIG; sig++) {
        if (!is_catchable(sig))
            continue;
        CHECK(!counts[sig], "signal %d arrived before it was sent", sig);
        change_signal_mask(SIG_BLOCK, sig);
        raise(sig);
        usleep(100);
        CHECK(is_signal_blocked(sig) && is_signal_pending(sig) && !counts[sig], "signal %d cannot be blocked",
              sig);
        change_signal_mask(SIG_UNBLOCK, sig);
        CHECK(counts[sig] == 1, "signal %d was handled %d times", sig, counts[sig]);
        kill(getpid(), sig);
        WAIT_UNTIL(counts[sig] == 2, "signal %d, sent to the process, was not handled once", sig);
    }
}

static void set_all_dispositions(sighandler_t disposition) {
    for (int sig = 1; sig < NSIG; sig++)
        if (is_catchable(sig))
            REQUIRE(signal(sig, disposition) != SIG_ERR);
    run_threads(get_thread_count() / 2, spin_and_sleep);
}

int main(void) {
    run_threads(2, spin_and_sleep);
    for (int sig = 1; sig < NSIG; sig++) {
        struct sigaction old;
        if (!is_catchable(sig))
            continue;
        REQUIRE(sigaction(sig, NULL, &old) == 0);
        CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN, "signal %d already has a handler", sig);
        install_handler(sig, handle_signal, 0);
        REQUIRE(sigaction(sig, NULL, &old) == 0 && old.sa_sigaction == handle_signal);
        CHECK(!(old.sa_flags & (SA_RESTART | SA_ONSTACK | SA_NODEFER)),
              "signal %d has sa_flags that were not set", sig);
    }
    run_threads(get_thread_count() / 2, spin_and_sleep);
    run_threads(1, send_each_signal);

    int fds[2];
    open_tcp_pair(fds);
    REQUIRE(fcntl(fds[0], F_SETOWN, getpid()) == 0 && send(fds[1], "!", 1, MSG_OOB) == 1);
    WAIT_UNTIL(counts[SIGURG] == 3, "urgent data raised no SIGURG");
    set_all_dispositions(SIG_IGN);
    set_all_dispositions(SIG_DFL);
}
