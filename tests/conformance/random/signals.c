// While threads send, block, unblock and wait for real-time signals at random, each signal is received
// exactly once, by its target, in its sender's order, and never by a handler while it is blocked.
#include "property.h"

enum { THREAD_COUNT = 6, SIGNAL_COUNT = 3, STEP_COUNT = 500, PROCESS_TARGET = THREAD_COUNT };
union message {
    union sigval value;
    struct {
        short sender, target;
        int serial;
    };
};
static pthread_t threads[THREAD_COUNT];
static pthread_barrier_t barrier;
static atomic_int sent_count, received_count, delivery_counts[THREAD_COUNT][STEP_COUNT];
static __thread long thread_index;
static __thread volatile int blocked[SIGNAL_COUNT], next_serial[THREAD_COUNT][SIGNAL_COUNT];

static void record_delivery(const siginfo_t *info) {
    union message message = {info->si_value};
    REQUIRE_PROPERTY(!delivery_counts[message.sender][message.serial]++);
    if (message.target != PROCESS_TARGET) {
        volatile int *next = &next_serial[message.sender][info->si_signo - SIGRTMIN];
        REQUIRE_PROPERTY(message.target == thread_index && message.serial >= *next);
        *next = message.serial + 1;
    }
    received_count++;
}

static void handle_signal(int sig, siginfo_t *info, void *context) {
    int saved_errno = errno;
    REQUIRE_PROPERTY(!blocked[sig - SIGRTMIN] && is_signal_blocked(sig));
    record_delivery(info);
    if (received_count % 16 == 0)
        usleep(10);
    errno = saved_errno;
}

static void send_signal(int sig, int serial) {
    union message message = {
        .sender = (short)thread_index, .target = (short)get_random_below(THREAD_COUNT + 1), .serial = serial};
    if (message.target == PROCESS_TARGET)
        sent_count += sigqueue(getpid(), sig, message.value) == 0;
    else
        sent_count += pthread_sigqueue(threads[message.target], sig, message.value) == 0;
}

static void toggle_blocked(int index) {
    int was_blocked = blocked[index];
    REQUIRE_PROPERTY(is_signal_blocked(SIGRTMIN + index) == was_blocked);
    blocked[index] = 0;
    change_signal_mask(was_blocked ? SIG_UNBLOCK : SIG_BLOCK, SIGRTMIN + index);
    blocked[index] = !was_blocked;
}

static void wait_for_signal(int sig) {
    sigset_t set = make_signal_set(sig);
    siginfo_t info;
    if (sigtimedwait(&set, &info, &(struct timespec){0, get_random_below(50000)}) == sig)
        record_delivery(&info);
    else
        REQUIRE_PROPERTY(errno == EAGAIN || errno == EINTR);
}

static void run_worker(long id) {
    select_random_stream(thread_index = id);
    threads[id] = pthread_self();
    for (int i = 0; i < SIGNAL_COUNT; i++)
        blocked[i] = 1;
    pthread_barrier_wait(&barrier);
    for (int step = 0; step < STEP_COUNT; step++) {
        int index = get_random_below(SIGNAL_COUNT), choice = get_random_below(4);
        if (choice < 2)
            send_signal(SIGRTMIN + index, step);
        else if (choice == 2)
            toggle_blocked(index);
        else if (blocked[index])
            wait_for_signal(SIGRTMIN + index);
        delay_randomly();
    }
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < SIGNAL_COUNT; i++)
        if (blocked[i])
            toggle_blocked(i);
    WAIT_UNTIL(received_count == sent_count, "seed %lu: %d of %d signals were received", seed, received_count,
               sent_count);
}

static void run_random_program(void) {
    memset((void *)delivery_counts, 0, sizeof delivery_counts);
    run_threads(THREAD_COUNT, run_worker);
}

int main(int argc, char **argv) {
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        install_handler(SIGRTMIN + i, handle_signal, i ? SA_RESTART : 0);
        change_signal_mask(SIG_BLOCK, SIGRTMIN + i);
    }
    pthread_barrier_init(&barrier, NULL, THREAD_COUNT);
    return run_seeds(argc, argv, run_random_program);
}
