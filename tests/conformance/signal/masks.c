// Signal masks and pending signals are per thread, and masks are inherited. A process-directed signal is
// delivered to the one thread that has it unblocked, or stays pending until a thread unblocks it.
#include "check.h"

static __thread long thread_index = -1;
static atomic_long receiver_index = -2, received_count;
static pthread_barrier_t barrier;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    receiver_index = thread_index;
    received_count++;
}

static void expect_mask(long id) {
    for (int bit = 0; bit < 7; bit++)
        CHECK(is_signal_blocked(SIGRTMIN + bit) == (id >> bit & 1), "thread %ld has another thread's mask",
              id);
}

static void wait_at_barrier(void) {
    pthread_barrier_wait(&barrier);
}

static void run_worker(long id) {
    thread_index = id;
    CHECK(is_signal_blocked(SIGUSR1) && !is_signal_pending(SIGUSR2),
          "a new thread has the wrong mask or a pending signal");
    for (int bit = 0; bit < 7; bit++)
        if (id >> bit & 1)
            change_signal_mask(SIG_BLOCK, SIGRTMIN + bit);
    if (id % 2)
        raise(SIGUSR2);
    join_thread(start_thread(expect_mask, id));
    for (int target = 0; target < get_thread_count(); target++) {
        if (id == target)
            change_signal_mask(SIG_UNBLOCK, SIGUSR1);
        wait_at_barrier(), wait_at_barrier(); // the main thread signals the process in between
        change_signal_mask(SIG_BLOCK, SIGUSR1);
        expect_mask(id);
        CHECK(is_signal_pending(SIGUSR2) == id % 2, "thread %ld has the wrong pending signals", id);
    }
    wait_at_barrier(), wait_at_barrier();
    CHECK(is_signal_pending(SIGUSR1), "the process's pending signal is not visible to thread %ld", id);
    wait_at_barrier();
    if (id != 3)
        return;
    change_signal_mask(SIG_UNBLOCK, SIGUSR1);
    CHECK(receiver_index == 3 && received_count == get_thread_count() + 1,
          "unblocking did not deliver the pending signal immediately");
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    install_handler(SIGUSR1, handle_signal, 0);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    change_signal_mask(SIG_BLOCK, SIGUSR2);
    raise(SIGUSR2);
    pthread_barrier_init(&barrier, NULL, get_thread_count() + 1);
    start_threads(threads, get_thread_count(), run_worker);
    for (int target = 0; target < get_thread_count(); target++) {
        wait_at_barrier();
        kill(getpid(), SIGUSR1);
        WAIT_UNTIL(received_count > target, "the only thread with SIGUSR1 unblocked did not receive it");
        CHECK(receiver_index == target, "thread %ld received a signal that only thread %d has unblocked",
              receiver_index, target);
        wait_at_barrier();
    }
    wait_at_barrier();
    kill(getpid(), SIGUSR1);
    kill(getpid(), SIGUSR1);
    sleep_ms(20);
    CHECK(received_count == get_thread_count(), "a signal that every thread blocks was handled");
    wait_at_barrier(), wait_at_barrier();
    join_threads(threads, get_thread_count());
}
