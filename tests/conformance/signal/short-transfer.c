// A handled signal makes a write or a MSG_WAITALL receive return its exact partial count once some bytes are
// transferred, even with SA_RESTART. With no bytes transferred, the call fails with EINTR or restarts.
#include "calls.h"

enum { BUFFER_BYTES = 4 << 20, NON_RESTARTING_SIGNAL = SIGUSR1, RESTARTING_SIGNAL = SIGUSR2 };
static char data[BUFFER_BYTES];

static long write_all(long fd) {
    return write((int)fd, data, BUFFER_BYTES);
}

static long receive_all(long fd) {
    return recv((int)fd, data, 100, MSG_WAITALL);
}

static void interrupt_write(const int fds[2], int sig) {
    struct call *call = START_BLOCKED_CALL(write_all, fds[1]);
    WAIT_UNTIL(get_unread_bytes(fds[0]), "the write did not start");
    long written = INTERRUPT_CALL(call, sig);
    CHECK(written > 0 && written < BUFFER_BYTES, "an interrupted write returned %ld (errno %d)", written,
          errno);
    close(fds[1]);
    long received = read_to_eof(fds[0]);
    CHECK(received == written, "%ld bytes arrived, but the write returned %ld", received, written);
    close(fds[0]);
}

static void check_partial_counts(int sig) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    interrupt_write(fds, sig);
    open_unix_pair(fds);
    interrupt_write(fds, sig);
    open_tcp_pair(fds);
    set_socket_option(fds[1], SO_SNDBUF, 32 << 10);
    set_socket_option(fds[0], SO_RCVBUF, 128 << 10);
    interrupt_write(fds, sig);

    open_unix_pair(fds);
    write_byte(fds[1], 0);
    struct call *call = START_BLOCKED_CALL(receive_all, fds[0]);
    WAIT_UNTIL(!get_unread_bytes(fds[0]), "the receive did not start");
    REQUIRE(INTERRUPT_CALL(call, sig) == 1);
}

int main(void) {
    install_handler(NON_RESTARTING_SIGNAL, noop_handler, 0);
    install_handler(RESTARTING_SIGNAL, noop_handler, SA_RESTART);
    check_partial_counts(NON_RESTARTING_SIGNAL);
    check_partial_counts(RESTARTING_SIGNAL);

    int fds[2];
    REQUIRE(pipe(fds) == 0);
    long filled_bytes = fill_until_blocking(fds[1]);
    EXPECT_ERRNO(INTERRUPT_CALL(START_BLOCKED_CALL(write_all, fds[1]), NON_RESTARTING_SIGNAL), EINTR);
    struct call *call = START_BLOCKED_CALL(write_all, fds[1]);
    pthread_kill(call->thread, RESTARTING_SIGNAL);
    EXPECT_BLOCKED(call);
    REQUIRE(get_unread_bytes(fds[0]) == filled_bytes);
}
