// A blocked read keeps a reference to its open file: close or dup2 on the descriptor neither wakes the reader
// nor lets it read from the file that reuses the number.
#include "check.h"

static atomic_int is_reading;
static char byte;

static void run_reader(long fd) {
    is_reading = 1;
    if (read(fd, &byte, 1) != 1)
        byte = '!';
}

static char replace_during_read(int use_sockets, int use_close, int delay_ms) {
    int old_fds[2], new_fds[2];
    if (use_sockets)
        open_unix_pair(old_fds), open_unix_pair(new_fds);
    else
        REQUIRE(pipe(old_fds) == 0 && pipe(new_fds) == 0);
    is_reading = 0;
    pthread_t thread = start_thread(run_reader, old_fds[0]);
    WAIT_UNTIL(is_reading, "the reader did not start");
    sleep_ms(delay_ms);
    if (use_close)
        close(old_fds[0]);
    REQUIRE(dup2(new_fds[0], old_fds[0]) == old_fds[0]);
    write_byte(new_fds[1], 'n');
    sleep_ms(10);
    int accepted = write(old_fds[1], "o", 1) == 1;
    join_thread(thread);
    return byte == 'o' && !accepted ? '?' : byte;
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    for (int i = 0; i < 4; i++) {
        // The test cannot observe that the reader has blocked, so a failure is retried with a longer delay.
        char actual = replace_during_read(i / 2, i % 2, 20);
        if (actual != 'o')
            actual = replace_during_read(i / 2, i % 2, 500);
        CHECK(actual == 'o', "after %s, a blocked %s read %s", i % 2 ? "close" : "dup2",
              i / 2 ? "socket" : "pipe", actual == 'n' ? "returned the new file's data" : "failed");
    }
}
