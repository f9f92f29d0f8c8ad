// accept fails with EMFILE at once, without a connection, if no descriptor is free.
#include "calls.h"
#include <sys/resource.h>

enum { FD_LIMIT = 64 };

static long try_accept(long fd) {
    return accept(fd, NULL, NULL);
}

int main(void) {
    start_idle_thread();
    struct sockaddr_in address;
    int listener = open_tcp_listener(&address);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FD_LIMIT, FD_LIMIT}) == 0);
    for (int fd = 0; fd < FD_LIMIT - 1;)
        REQUIRE((fd = dup(STDERR_FILENO)) >= 0);
    EXPECT_ERRNO(FINISH_CALL(start_call(try_accept, listener)), EMFILE);
}
