// A fault or profiling signal that a thread sends to its process, and that no other thread accepts, takes
// effect before the call returns: its handler has run, or its default action has terminated the process.
#include "check.h"
#include <stdbool.h>
#include <sys/resource.h>

enum { HANDLED_ROUND_COUNT = 200, FATAL_ROUND_COUNT = 20 };
static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF, SIGVTALRM};
static volatile int handled_count;
static siginfo_t handled_info;

static void record_signal(int sig, siginfo_t *info, void *context) {
    handled_info = *info;
    handled_count++;
}

static void send_handled_signals(long unused) {
    for (int i = 0; i < HANDLED_ROUND_COUNT * ARRAY_SIZE(signals); i++) {
        int sig = signals[i % ARRAY_SIZE(signals)];
        bool is_queued = i / ARRAY_SIZE(signals) % 2;
        change_signal_mask(SIG_UNBLOCK, sig);
        REQUIRE((is_queued ? sigqueue(getpid(), sig, (union sigval){.sival_int = i}) : kill(getpid(), sig)) ==
                0);
        CHECK(handled_count == i + 1, "call %d returned before the handler of signal %d ran", i, sig);
        REQUIRE(handled_info.si_signo == sig && handled_info.si_code == (is_queued ? SI_QUEUE : SI_USER));
        REQUIRE(handled_info.si_pid == getpid() && handled_info.si_uid == getuid());
        REQUIRE(!is_queued || handled_info.si_value.sival_int == i);
    }
}

static void send_fatal_signal(long sig) {
    change_signal_mask(SIG_UNBLOCK, sig);
    kill(getpid(), sig);
    syscall(SYS_exit_group, 0);
}

// The main thread spins, so that the sender runs on another CPU.
static void run_beside_main(void (*function)(long), long argument) {
    pthread_t thread = start_thread(function, argument);
    while (pthread_tryjoin_np(thread, NULL) == EBUSY) {
    }
}

int main(void) {
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    for (int i = 0; i < ARRAY_SIZE(signals); i++)
        change_signal_mask(SIG_BLOCK, signals[i]);
    for (int i = 0; i < FATAL_ROUND_COUNT; i++) {
        int sig = signals[i % ARRAY_SIZE(signals)];
        pid_t child = fork_checked();
        if (!child)
            run_beside_main(send_fatal_signal, sig);
        wait_for_child(child, sig);
    }
    for (int i = 0; i < ARRAY_SIZE(signals); i++)
        install_handler(signals[i], record_signal, 0);
    run_beside_main(send_handled_signals, 0);
}
