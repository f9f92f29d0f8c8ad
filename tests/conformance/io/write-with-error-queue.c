// A MSG_ZEROCOPY notification in the error queue makes poll report POLLERR, but is not a socket error:
// a blocking 16 MiB TCP write still transfers every byte.
#include "check.h"

enum { WRITE_SIZE = 16 << 20 };

static void fail_on_timeout(long timeout_ms) {
    sleep_ms(timeout_ms);
    FAIL("a write of %d bytes is still blocked after %ld ms", WRITE_SIZE, timeout_ms);
}

static void drain_socket(long fd) {
    static char buffer[1 << 16];
    sleep_ms(100); // lets the writer fill the socket buffers and block
    while (read(fd, buffer, sizeof buffer) > 0) {
    }
}

int main(void) {
    start_thread(fail_on_timeout, 2000);
    int fds[2], enabled = 1;
    open_tcp_pair(fds);
    if (setsockopt(fds[0], SOL_SOCKET, SO_ZEROCOPY, &enabled, sizeof enabled))
        return SKIP;
    if (send(fds[0], "z", 1, MSG_ZEROCOPY) != 1)
        return SKIP;
    read_byte(fds[1]);
    struct pollfd entry = {fds[0], 0, 0};
    CHECK(poll(&entry, 1, 500) == 1 && entry.revents == POLLERR, "revents is %#x, expected POLLERR",
          entry.revents);

    static char data[WRITE_SIZE];
    start_thread(drain_socket, fds[1]);
    long result = write(fds[0], data, sizeof data);
    CHECK(result == WRITE_SIZE, "a blocking write with a non-empty error queue returned %ld, expected %d",
          result, WRITE_SIZE);
}
