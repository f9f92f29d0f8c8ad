// A negative SO_RCVTIMEO or SO_SNDTIMEO makes a call fail with EAGAIN, whoever has set it: a raw syscall
// before the first thread, another process, or the listener of an accepted socket.
#include "calls.h"

enum { READER_COUNT = 3, LONG_WAIT_MS = 60 };

static void set_negative_timeout(int fd, int option) {
    const struct timeval timeout = {-1, 0};
    REQUIRE(syscall(SYS_setsockopt, fd, SOL_SOCKET, option, &timeout, sizeof timeout) == 0);
}

static void set_in_child(int fd, int option) {
    pid_t child = fork_checked();
    if (!child) {
        set_negative_timeout(fd, option);
        _exit(0);
    }
    wait_for_child(child, 0);
}

static long try_accept(long fd) {
    return accept(fd, NULL, NULL);
}

static int accept_pending(int listener) {
    WAIT_UNTIL(poll(&(struct pollfd){listener, POLLIN}, 1, 0) == 1, "no connection arrived");
    int fd = accept(listener, NULL, NULL);
    REQUIRE(fd >= 0);
    return fd;
}

static void expect_eagain(long (*function)(long), int fd) {
    struct call *calls[READER_COUNT];
    for (int i = 0; i < READER_COUNT; i++)
        calls[i] = start_call(function, fd);
    for (int i = 0; i < READER_COUNT; i++)
        EXPECT_ERRNO(FINISH_CALL(calls[i]), EAGAIN);
}

// A call that has blocked ignores a later O_NONBLOCK.
static void expect_no_timeout(const int pair[2], int sets_nonblocking) {
    struct call *call = start_call(try_read_byte, pair[0]);
    wait_until_asleep(call);
    if (sets_nonblocking)
        REQUIRE(fcntl(pair[0], F_SETFL, O_NONBLOCK) == 0);
    sleep_ms(LONG_WAIT_MS);
    EXPECT_BLOCKED(call);
    write_byte(pair[1], 'x');
    REQUIRE(FINISH_CALL(call) == 1);
}

int main(void) {
    int early_pair[2], plain_pair[2], flagged_pair[2], pair[2];
    open_unix_pair(early_pair);
    open_unix_pair(plain_pair);
    open_tcp_pair(flagged_pair);
    struct sockaddr_in early_address;
    int early_listener = open_tcp_listener(&early_address);
    set_negative_timeout(early_listener, SO_RCVTIMEO);
    set_negative_timeout(early_pair[0], SO_RCVTIMEO);
    expect_eagain(try_read_byte, early_pair[0]);
    expect_no_timeout(plain_pair, 0);
    expect_no_timeout(flagged_pair, 1);

    // A socket that clears the timeout it has inherited says nothing about its listener's other sockets.
    pair[1] = connect_tcp_socket(&early_address);
    pair[0] = accept_pending(early_listener);
    REQUIRE(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0}, sizeof(struct timeval)) == 0);
    expect_no_timeout(pair, 0);
    connect_tcp_socket(&early_address);
    expect_eagain(try_read_byte, accept_pending(early_listener));

    open_unix_pair(pair);
    set_in_child(pair[0], SO_SNDTIMEO);
    fill_until_blocking(pair[0]);
    expect_eagain(try_write_byte, pair[0]);

    struct sockaddr_in address;
    int listener = open_tcp_listener(&address);
    set_in_child(listener, SO_RCVTIMEO);
    connect_tcp_socket(&address);
    expect_eagain(try_read_byte, accept_pending(listener));
    expect_eagain(try_accept, listener);
}
