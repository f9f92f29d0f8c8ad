// backtrace finds a thread's callers from ordinary code, and from a handler that interrupted a blocked call,
// a loop or a sequence of nonblocking syscalls.
#include "calls.h"
#include <execinfo.h>

enum { READ, SPIN, NONBLOCKING_CALLS, VARIANT_COUNT, MAX_DEPTH = 64 };
static void *volatile caller_address;
static atomic_int trace_count, stop;
static int fds[2];

static void check_backtrace(int sig, siginfo_t *info, void *context) {
    void *frames[MAX_DEPTH];
    int count = backtrace(frames, MAX_DEPTH), found = 0;
    for (int i = 0; i < count; i++)
        found += frames[i] == caller_address;
    CHECK(found == 1 && count < MAX_DEPTH, "a trace of %d frames has its caller %d times", count, found);
    trace_count++;
}

__attribute__((noinline)) static void run_workload(long variant) {
    caller_address = __builtin_return_address(0);
    check_backtrace(0, NULL, NULL);
    if (variant == READ)
        read_byte(fds[0]);
    while (!stop)
        if (variant == NONBLOCKING_CALLS)
            getppid();
}

int main(void) {
    REQUIRE(pipe(fds) == 0);
    install_handler(SIGUSR1, check_backtrace, SA_RESTART);
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        trace_count = stop = 0;
        pthread_t thread = start_thread(run_workload, variant);
        for (int i = 1; i <= 20; i++) {
            WAIT_UNTIL(trace_count == i, "trace %d of variant %d was not captured", i, variant);
            if (i < 20)
                pthread_kill(thread, SIGUSR1);
        }
        stop = 1;
        write_byte(fds[1], 0);
        join_thread(thread);
    }
}
