// A readv of zero bytes returns at once, even from a TCP socket that is known to be empty.
#include "calls.h"
#include <sys/uio.h>

static long read_nothing(long fd) {
    char buffer[2];
    EXPECT_ERRNO(recv(fd, buffer, sizeof buffer, MSG_DONTWAIT), EAGAIN);
    return readv(fd, (struct iovec[]){{buffer, 0}, {buffer, 0}}, 2);
}

int main(void) {
    start_idle_thread();
    int pair[2];
    open_tcp_pair(pair);
    REQUIRE(FINISH_CALL(start_call(read_nothing, pair[0])) == 0);
}
