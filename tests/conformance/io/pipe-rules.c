// For pipes and FIFOs: a write of PIPE_BUF bytes blocks until all of it fits, F_SETPIPE_SZ wakes a blocked
// writer, and closing the read end makes a blocked write return its partial count and raise SIGPIPE. A FIFO
// works with successive writers.
#include "calls.h"
#include <limits.h>
#include <sys/stat.h>

static char data[1 << 20], fifo_path[40];

static long write_atomic_block(long fd) {
    return write((int)fd, data, PIPE_BUF);
}

static long write_large_buffer(long fd) {
    long n = write((int)fd, data, sizeof data);
    CHECK(is_signal_pending(SIGPIPE), "a write whose read end was closed raised no SIGPIPE");
    return n;
}

static void check_blocked_writes(const int fds[2]) {
    REQUIRE(fcntl(fds[1], F_SETPIPE_SZ, PIPE_BUF) == PIPE_BUF);
    write_byte(fds[1], 0);
    struct call *call = START_BLOCKED_CALL(write_atomic_block, fds[1]);
    REQUIRE(get_unread_bytes(fds[0]) == 1);
    REQUIRE(fcntl(fds[0], F_SETPIPE_SZ, 2 * PIPE_BUF) == 2 * PIPE_BUF && FINISH_CALL(call) == PIPE_BUF);
    REQUIRE(read(fds[0], data, sizeof data) == PIPE_BUF + 1);

    call = START_BLOCKED_CALL(write_large_buffer, fds[1]);
    WAIT_UNTIL(get_unread_bytes(fds[0]) == 2 * PIPE_BUF, "the write never filled the pipe");
    REQUIRE(close(fds[0]) == 0 && FINISH_CALL(call) == 2L * PIPE_BUF && close(fds[1]) == 0);
}

static int open_reader(void) {
    int fd = open(fifo_path, O_RDONLY | O_NONBLOCK);
    REQUIRE(fd >= 0 && fcntl(fd, F_SETFL, 0) == 0);
    return fd;
}

int main(void) {
    int fds[2];
    char dir[] = "/tmp/fifo-XXXXXX";
    change_signal_mask(SIG_BLOCK, SIGPIPE);
    REQUIRE(pipe(fds) == 0);
    check_blocked_writes(fds);

    REQUIRE(mkdtemp(dir) && chdir(dir) == 0 && mkfifo("fifo", 0600) == 0);
    snprintf(fifo_path, sizeof fifo_path, "/proc/self/fd/%d", open("fifo", O_PATH));
    REQUIRE(unlink("fifo") == 0 && rmdir(dir) == 0);
    fds[0] = open_reader();
    fds[1] = open(fifo_path, O_WRONLY);
    check_blocked_writes(fds);

    // Before its first writer a FIFO returns EOF, but does not poll as ready.
    int reader = open_reader();
    REQUIRE(poll(&(struct pollfd){reader, POLLIN, 0}, 1, 0) == 0);
    for (int i = 0; i < 3; i++) {
        REQUIRE(FINISH_CALL(start_call(try_read_byte, reader)) == 0);
        int writer = open(fifo_path, O_WRONLY);
        struct call *call = START_BLOCKED_CALL(try_read_byte, reader);
        write_byte(writer, 0);
        REQUIRE(FINISH_CALL(call) == 1);
        call = START_BLOCKED_CALL(try_read_byte, reader);
        REQUIRE(close(writer) == 0 && FINISH_CALL(call) == 0);
    }

    REQUIRE(pipe2(fds, O_DIRECT) == 0 && write(fds[1], "ab", 2) == 2 && write(fds[1], "c", 1) == 1);
    CHECK(read(fds[0], data, 8) == 2, "packets were merged");
}
