// Sends a signal and waits until its handler has run. The target is the sender, a blocked thread, or the
// process, in which only that thread has the signal unmasked. Reports the time per signal.
#include "bench.h"

#include <signal.h>
#include <unistd.h>

enum target { SELF, THREAD, PROCESS };

static sem_t handled;
static _Thread_local volatile sig_atomic_t is_target;

static void handle_signal(int signal_number) {
    if (signal_number != SIGUSR1 || !is_target)
        _exit(1);
    sem_post(&handled);
}

static void *receive_signals(void *unused) {
    (void)unused;
    is_target = true;
    sem_post(&handled);
    for (;;)
        pause();
    return NULL;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    enum target target =
        (enum target)get_choice_option("target", (const char *[]){"self", "thread", "process", NULL});
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    CHECK(sem_init(&handled, 0, 0) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal}, NULL) == 0);
    pthread_t receiver = start_thread(receive_signals, 0);
    CHECK(sem_wait(&handled) == 0);
    if (target == SELF) {
        is_target = true;
        receiver = pthread_self();
    } else {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, SIGUSR1);
        CHECK(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
    }

    pid_t process = getpid();
    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop)) {
        CHECK((target == PROCESS ? kill(process, SIGUSR1) : pthread_kill(receiver, SIGUSR1)) == 0);
        CHECK(sem_wait(&handled) == 0);
    }
    report_timed_loop("signal", &loop, 1);
}
