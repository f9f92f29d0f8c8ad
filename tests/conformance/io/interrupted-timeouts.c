// The timeout of a blocked call expires, with the usual result, while another thread keeps naming the caller
// as the owner of a descriptor.
#include "interruption.h"
#include <sys/un.h>

ALLOW_LOCKED_THREADS(1, "F_SETOWN_EX names a kernel thread");

enum { CALL_TIMEOUT_MS = 50 };

static struct sockaddr_storage address;
static socklen_t address_size;

// SO_PASSCRED takes the socket's calls out of goro's poller.
static int set_timeouts(int fd) {
    const struct timeval timeout = {0, CALL_TIMEOUT_MS * 1000};
    REQUIRE(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    REQUIRE(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0);
    setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    return fd;
}

static long accept_connection(long fd) {
    return accept(fd, NULL, NULL);
}

static long connect_socket(long fd) {
    return connect(fd, (struct sockaddr *)&address, address_size);
}

static void expect_timeout(long (*function)(long), int fd, int expected_error) {
    long start_ms = get_time_ms();
    long result = interrupt_until_done(start_call(function, fd));
    CHECK(result == -1 && errno == expected_error, "a call returned %ld with errno %d, expected errno %d",
          result, errno, expected_error);
    long elapsed_ms = get_time_ms() - start_ms;
    CHECK(elapsed_ms >= CALL_TIMEOUT_MS - 10, "a %d ms timeout expired after %ld ms", CALL_TIMEOUT_MS,
          elapsed_ms);
}

// The listener's backlog holds one connection.
static void check_listener(int listener, int family, int connect_error) {
    address_size = sizeof address;
    REQUIRE(listen(listener, 0) == 0 &&
            getsockname(listener, (struct sockaddr *)&address, &address_size) == 0);
    expect_timeout(accept_connection, set_timeouts(listener), EAGAIN);
    REQUIRE(connect_socket(socket(family, SOCK_STREAM, 0)) == 0);
    REQUIRE(poll(&(struct pollfd){listener, POLLIN}, 1, TIMEOUT_MS) == 1);
    expect_timeout(connect_socket, set_timeouts(socket(family, SOCK_STREAM, 0)), connect_error);
}

int main(void) {
    int pair[2];
    open_unix_pair(pair);
    expect_timeout(try_read_byte, set_timeouts(pair[0]), EAGAIN);
    fill_until_blocking(pair[0]);
    expect_timeout(try_write_byte, pair[0], EAGAIN);

    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(bind(listener, &(struct sockaddr){AF_UNIX}, sizeof(sa_family_t)) == 0);
    check_listener(listener, AF_UNIX, EAGAIN);
    check_listener(bind_tcp_socket(&(struct sockaddr_in){0}), AF_INET, EINPROGRESS);
}
