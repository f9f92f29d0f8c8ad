// A child forked before the first thread enables O_ASYNC on a pipe that two threads of its parent are
// already using. Each of 1,000 writes to the pipe then signals the child. F_SETSIG selects a real-time
// signal in place of SIGIO, so that the signals queue and can be counted.
#include "check.h"
#include <sys/resource.h>

enum { WARMUP_COUNT = 100, WRITE_COUNT = 1000 };
enum { STAGE_WARMUP, STAGE_WARMUP_DONE, STAGE_ASYNC_ENABLED, STAGE_WRITES_DONE };

static int request_pipe[2], reply_pipe[2];
static atomic_int *stage;

static void count_signals(void) {
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    WAIT_UNTIL(*stage == STAGE_WARMUP_DONE, "the parent did not finish the warm-up");
    REQUIRE(fcntl(request_pipe[0], F_SETOWN, getpid()) == 0);
    REQUIRE(fcntl(request_pipe[0], F_SETSIG, SIGRTMIN) == 0);
    REQUIRE(fcntl(request_pipe[0], F_SETFL, O_ASYNC) == 0);
    *stage = STAGE_ASYNC_ENABLED;
    WAIT_UNTIL(*stage == STAGE_WRITES_DONE, "the parent did not finish its writes");

    sigset_t set = make_signal_set(SIGRTMIN);
    struct timespec zero_timeout = {0, 0};
    int signal_count = 0;
    while (sigtimedwait(&set, NULL, &zero_timeout) == SIGRTMIN)
        signal_count++;
    CHECK(signal_count >= WRITE_COUNT,
          "%d pipe writes raised %d signals in the child, expected one per write", WRITE_COUNT, signal_count);
}

static void echo_bytes(long count) {
    while (count--)
        write_byte(reply_pipe[1], read_byte(request_pipe[0]));
}

static void send_requests(int count) {
    while (count--) {
        write_byte(request_pipe[1], 'x');
        read_byte(reply_pipe[0]);
    }
}

static void run_client(long index) {
    (void)index;
    send_requests(WARMUP_COUNT);
    *stage = STAGE_WARMUP_DONE;
    WAIT_UNTIL(*stage == STAGE_ASYNC_ENABLED, "the child did not enable O_ASYNC");
    send_requests(WRITE_COUNT);
    *stage = STAGE_WRITES_DONE;
}

int main(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_SIGPENDING, &limit) || limit.rlim_cur < 2 * WRITE_COUNT)
        return SKIP;
    stage = map_shared_memory(sizeof *stage);
    REQUIRE(pipe(request_pipe) == 0 && pipe(reply_pipe) == 0);
    pid_t child = fork_checked();
    if (!child) {
        count_signals();
        _exit(0);
    }
    pthread_t server = start_thread(echo_bytes, WARMUP_COUNT + WRITE_COUNT);
    run_threads(1, run_client);
    join_thread(server);
    wait_for_child(child, 0);
}
