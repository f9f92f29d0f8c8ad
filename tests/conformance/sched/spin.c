// More threads than CPUs spin without syscalls and all make progress, also with every signal blocked and
// inside a signal handler. A sleeping thread wakes while they spin.
#include "check.h"

static int thread_count;
static atomic_int sequence, main_has_woken;
static __thread long thread_index;

static void spin_in_sequence(void) {
    while (!main_has_woken) {
    }
    for (int round = 0; round < 2; round++) {
        while (sequence != round * thread_count + (thread_count - 1 - thread_index)) {
        }
        sequence++;
    }
}

static void handle_signal(int sig, siginfo_t *info, void *context) {
    spin_in_sequence();
}

static void spin_unmasked(long id) {
    thread_index = id;
    spin_in_sequence();
}

static void spin_masked(long id) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    spin_unmasked(id);
}

static void spin_in_handler(long id) {
    thread_index = id;
    raise(SIGUSR1);
}

static void check_progress(void (*function)(long), const char *description) {
    pthread_t threads[MAX_THREADS];
    sequence = main_has_woken = 0;
    int count = thread_count;
    start_threads(threads, count, function);
    sleep_ms(10);
    main_has_woken = 1;
    WAIT_UNTIL(sequence == 2 * thread_count, "threads spinning %s made no progress after step %d",
               description, sequence);
    join_threads(threads, count);
}

int main(void) {
    thread_count = get_thread_count() / 2;
    install_handler(SIGUSR1, handle_signal, 0);
    check_progress(spin_unmasked, "with no signal blocked");
    check_progress(spin_masked, "with signals blocked");
    check_progress(spin_in_handler, "in a handler");
}
