// A write that has been blocked on a full UNIX socket for a long time keeps its file when another thread
// replaces the descriptor, and fails with EPIPE after shutdown, however many sockets have such a writer.
#include "calls.h"

enum { SOCKET_COUNT = 10, STALL_MS = 100 };

static int pairs[SOCKET_COUNT][2];
static long filled_bytes[SOCKET_COUNT];
static struct call *calls[SOCKET_COUNT];

static void start_stalled_writers(void) {
    for (int i = 0; i < SOCKET_COUNT; i++) {
        open_unix_pair(pairs[i]);
        filled_bytes[i] = fill_until_blocking(pairs[i][0]);
        calls[i] = START_BLOCKED_CALL(try_write_byte, pairs[i][0]);
    }
    sleep_ms(STALL_MS);
}

// Returns false if a writer had not yet blocked, and so wrote to the replacement.
static int writes_reach_original_files(void) {
    int null_fd = open("/dev/null", O_WRONLY), reached_count = 0;
    start_stalled_writers();
    for (int i = 0; i < SOCKET_COUNT; i++) {
        REQUIRE(dup2(null_fd, pairs[i][0]) == pairs[i][0]);
        reached_count += read_to_eof(pairs[i][1]) == filled_bytes[i] + 1;
        REQUIRE(FINISH_CALL(calls[i]) == 1);
        close_pair(pairs[i]);
    }
    close(null_fd);
    return reached_count == SOCKET_COUNT;
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    WAIT_UNTIL(writes_reach_original_files(),
               "a blocked write went to the file that replaced its descriptor");
    start_stalled_writers();
    for (int i = SOCKET_COUNT - 1; i >= 0; i--) {
        REQUIRE(shutdown(pairs[i][1], SHUT_RD) == 0);
        EXPECT_ERRNO(FINISH_CALL(calls[i]), EPIPE);
    }
}
