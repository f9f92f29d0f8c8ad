// accept uses the listener's SO_RCVTIMEO and O_NONBLOCK, not its flags argument. A connect that is
// interrupted or times out fails with the errno of its address family, and a TCP connection attempt continues
// afterwards.
#include "calls.h"
#include <sys/un.h>

static struct sockaddr_storage address;
static socklen_t address_size;

static long accept_nonblocking(long fd) {
    return accept4((int)fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static long connect_to_listener(long fd) {
    return connect((int)fd, (struct sockaddr *)&address, address_size);
}

static void set_timeout(int fd, int option, long ms) {
    REQUIRE(setsockopt(fd, SOL_SOCKET, option, &(struct timeval){0, ms * 1000}, sizeof(struct timeval)) == 0);
}

static void check_family(int family, int listener) {
    address_size = sizeof address;
    REQUIRE(getsockname(listener, (struct sockaddr *)&address, &address_size) == 0);
    EXPECT_ERRNO(accept(listener, NULL, NULL), EINVAL);
    REQUIRE(listen(listener, 0) == 0);
    set_timeout(listener, SO_RCVTIMEO, 20);
    long start_ms = get_time_ms();
    EXPECT_ERRNO(accept(listener, NULL, NULL), EAGAIN);
    CHECK(get_time_ms() - start_ms >= 10, "accept timed out early");
    set_timeout(listener, SO_RCVTIMEO, 0);

    struct call *call = START_BLOCKED_CALL(accept_nonblocking, listener);
    REQUIRE(connect_to_listener(socket(family, SOCK_STREAM, 0)) == 0);
    int accepted = (int)FINISH_CALL(call);
    REQUIRE(fcntl(accepted, F_GETFD) == FD_CLOEXEC);
    EXPECT_ERRNO(try_read_byte(accepted), EAGAIN);

    // One more connection fills the backlog.
    REQUIRE(connect_to_listener(socket(family, SOCK_STREAM, 0)) == 0);
    REQUIRE(poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1) == 1);
    int timed_fd = socket(family, SOCK_STREAM, 0), untimed_fd = socket(family, SOCK_STREAM, 0);
    set_timeout(timed_fd, SO_SNDTIMEO, 10);
    EXPECT_ERRNO(connect_to_listener(timed_fd), family == AF_UNIX ? EAGAIN : EINPROGRESS);
    EXPECT_ERRNO(INTERRUPT_CALL(START_BLOCKED_CALL(connect_to_listener, untimed_fd), SIGUSR1), EINTR);
    REQUIRE(!(fcntl(untimed_fd, F_GETFL) & O_NONBLOCK) && fcntl(untimed_fd, F_SETFL, O_NONBLOCK) == 0);
    EXPECT_ERRNO(connect_to_listener(untimed_fd), family == AF_UNIX ? EAGAIN : EALREADY);
}

int main(void) {
    struct sockaddr_in addr;
    install_handler(SIGUSR1, noop_handler, 0);
    start_idle_thread();
    int unix_listener = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(bind(unix_listener, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)) == 0);
    check_family(AF_UNIX, unix_listener);
    check_family(AF_INET, bind_tcp_socket(&addr));
}
