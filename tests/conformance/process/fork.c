// After a thread forks, the child has only that thread, with its TLS and signal mask but no pending signals,
// and can create threads. The parent's blocked threads are unaffected.
#include "check.h"

ALLOW_LOCKED_THREADS(4, "a thread that has forked is locked until its children are reaped");

static atomic_long step_count;
static atomic_int stop;
static __thread long thread_index;
static int release_pipe[2];

static void increment_counter(long id) {
    while (!stop) {
        step_count++;
        if (id)
            usleep(500);
    }
}

static void wait_for_release(long id) {
    REQUIRE(read_byte(release_pipe[0]) == 'p');
}
static void write_byte_after_delay(long fd) {
    sleep_ms(3), write_byte(fd, 'c');
}

static void exchange_byte(long id) {
    int fds[2];
    open_unix_pair(fds);
    pthread_t thread = start_thread(write_byte_after_delay, fds[1]);
    REQUIRE(read_byte(fds[0]) == 'c');
    join_thread(thread);
}

static void run_forking_thread(long id) {
    thread_index = id;
    change_signal_mask(SIG_BLOCK, SIGRTMIN + id);
    raise(SIGRTMIN + id);
    for (int round = 0; round < 2; round++) {
        pid_t child = fork_checked();
        if (child) {
            exchange_byte(0);
            wait_for_child(child, 0);
            continue;
        }
        long before = step_count;
        CHECK(thread_index == id && gettid() == getpid(), "the child has the wrong TLS or thread id");
        CHECK(is_signal_blocked(SIGRTMIN + id) && !is_signal_pending(SIGRTMIN + id),
              "the child has the wrong signal state");
        run_threads(6, exchange_byte);
        CHECK(step_count == before, "a thread of the parent runs in the child");
        if (round)
            pthread_exit(NULL);
        _exit(0);
    }
}

int main(void) {
    pthread_t counter_threads[4], blocked_threads[8];
    REQUIRE(pipe(release_pipe) == 0);
    start_threads(counter_threads, 4, increment_counter);
    start_threads(blocked_threads, 8, wait_for_release);
    run_threads(4, run_forking_thread);
    stop = 1;
    for (int i = 0; i < 8; i++)
        write_byte(release_pipe[1], 'p');
    join_threads(counter_threads, 4);
    join_threads(blocked_threads, 8);
}
