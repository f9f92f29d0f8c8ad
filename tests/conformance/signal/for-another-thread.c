// A signal that one thread handles does not affect another thread's call: it causes neither EINTR nor a
// partial count.
#include "calls.h"
#include <sys/epoll.h>
#include <sys/sendfile.h>

enum { SIGNAL_COUNT = 1500, BUFFER_BYTES = 1 << 20 };
static atomic_int done;
static int fds[2];

static void discard_input(long unused) {
    static char sink[BUFFER_BYTES];
    while (read(fds[0], sink, BUFFER_BYTES) > 0) {
    }
}

static void send_until_done(long file) {
    while (!done) {
        long sent = sendfile(fds[1], file, &(off_t){0}, BUFFER_BYTES);
        CHECK(sent == BUFFER_BYTES, "sendfile returned %ld", sent);
    }
}

static void wait_until_done(long epoll) {
    while (!done)
        REQUIRE(epoll_pwait2(epoll, &(struct epoll_event){0}, 1, &(struct timespec){0, 20000}, NULL) == 0);
}

int main(void) {
    int file = memfd_create("zeros", 0);
    REQUIRE(ftruncate(file, BUFFER_BYTES) == 0);
    open_unix_pair(fds);
    install_handler(SIGPROF, noop_handler, SA_RESTART);
    change_signal_mask(SIG_BLOCK, SIGPROF);
    pthread_t reader = start_thread(discard_input, 0);
    pthread_t callers[] = {start_thread(send_until_done, file),
                           start_thread(wait_until_done, epoll_create1(0))};
    change_signal_mask(SIG_UNBLOCK, SIGPROF);
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        REQUIRE(kill(getpid(), SIGPROF) == 0);
        usleep(100);
    }
    done = 1;
    join_threads(callers, ARRAY_SIZE(callers));
    close(fds[1]);
    join_thread(reader);
}
