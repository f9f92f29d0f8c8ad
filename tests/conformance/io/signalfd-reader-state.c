// /proc reports a thread as sleeping for as long as it is blocked on a signalfd.
#include "calls.h"
#include <sys/signalfd.h>

ALLOW_LOCKED_THREADS(1, "the reader is alone with its policy");

enum { QUERY_COUNT = 200 };

// With SCHED_BATCH, a spurious wake-up does not preempt the thread that reads the state.
static long read_signal(long fd) {
    struct signalfd_siginfo info;
    REQUIRE(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
    return read(fd, &info, sizeof info);
}

static int is_in_read(const struct call *call) {
    char text[256];
    return get_thread_state(call->tid) == 'S' &&
           !strncmp(read_text_file(text, sizeof text, "/proc/self/task/%d/syscall", call->tid), "0 ", 2);
}

int main(void) {
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    const sigset_t set = make_signal_set(SIGUSR1);
    struct call *call = start_call(read_signal, signalfd(-1, &set, 0));
    WAIT_UNTIL(is_in_read(call), "the reader did not block");
    for (int i = 0; i < QUERY_COUNT; i++)
        CHECK(get_thread_state(call->tid) == 'S', "query %d did not report the reader as sleeping", i);
    REQUIRE(kill(getpid(), SIGUSR1) == 0 && FINISH_CALL(call) == sizeof(struct signalfd_siginfo));
}
