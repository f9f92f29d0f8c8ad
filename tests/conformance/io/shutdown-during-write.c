// A write that is blocked on a full Unix stream socket fails with EPIPE after SHUT_WR on its socket or
// SHUT_RD on the peer. The socket does not poll as ready in either case. If the peer is closed, the write
// fails with ECONNRESET. It raises no SIGPIPE.
#include "calls.h"

static void shut_down_during_write(int index, int how) {
    int pair[2];
    open_unix_pair(pair);
    fill_until_blocking(pair[0]);
    struct call *call = start_call(try_write_byte, pair[0]);
    wait_until_asleep(call);
    REQUIRE(shutdown(pair[index], how) == 0);
    EXPECT_ERRNO(FINISH_CALL(call), EPIPE);
    close_pair(pair);
}

static atomic_int sigpipe_count;

static void count_sigpipe(int sig, siginfo_t *info, void *context) {
    sigpipe_count++;
}

// A writer that has not blocked yet gets EPIPE and SIGPIPE instead.
static int is_reset_during_write(void) {
    int pair[2];
    open_unix_pair(pair);
    fill_until_blocking(pair[0]);
    sigpipe_count = 0;
    struct call *call = START_BLOCKED_CALL(try_write_byte, pair[0]);
    REQUIRE(close(pair[1]) == 0 && FINISH_CALL(call) == -1);
    int is_reset = errno == ECONNRESET;
    REQUIRE(sigpipe_count == !is_reset && close(pair[0]) == 0);
    return is_reset;
}

int main(void) {
    install_handler(SIGPIPE, count_sigpipe, 0);
    WAIT_UNTIL(is_reset_during_write(), "a blocked write never fails with ECONNRESET");
    signal(SIGPIPE, SIG_DFL);
    shut_down_during_write(0, SHUT_WR);
    shut_down_during_write(1, SHUT_RD);
}
