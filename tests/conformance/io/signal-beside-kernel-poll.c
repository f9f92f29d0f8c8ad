// A signal that is pending for the process stays available to other threads while a thread that blocks it
// waits in poll.
#include "calls.h"

enum { POLLED_COUNT = 200 }; // more than goro's poller takes

static atomic_int handled_count;

static void count_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

static long poll_many_times(long fd) {
    struct pollfd entries[POLLED_COUNT];
    for (int i = 0; i < POLLED_COUNT; i++)
        entries[i] = (struct pollfd){fd, POLLIN};
    return poll(entries, POLLED_COUNT, -1);
}

int main(void) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    install_handler(SIGPROF, count_signal, 0);
    change_signal_mask(SIG_BLOCK, SIGPROF);
    start_idle_thread();
    REQUIRE(kill(getpid(), SIGPROF) == 0);
    struct call *call = start_call(poll_many_times, fds[0]);
    wait_until_asleep(call);
    REQUIRE(is_signal_pending(SIGPROF));
    change_signal_mask(SIG_UNBLOCK, SIGPROF);
    CHECK(handled_count == 1, "unblocking SIGPROF ran %d handlers, expected 1", handled_count);
    write_byte(fds[1], 'x');
    REQUIRE(FINISH_CALL(call) == POLLED_COUNT);
}
