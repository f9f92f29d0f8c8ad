// fork and pthread_setname_np in the main thread do not cause a partial count in another thread's blocked
// write or sendfile.
#include "calls.h"
#include <sys/sendfile.h>
#include <sys/stat.h>

enum { ROUND_COUNT = 8, BUFFER_BYTES = 1 << 20 };
static char bytes[BUFFER_BYTES];

static long write_all(long fd) {
    return write(fd, bytes, BUFFER_BYTES);
}

static long send_file(long fd) {
    int file = memfd_create("zeros", 0);
    REQUIRE(ftruncate(file, BUFFER_BYTES) == 0);
    long sent = sendfile(fd, file, NULL, BUFFER_BYTES);
    close(file);
    return sent;
}

static void fork_during_call(long (*function)(long), const int fds[2]) {
    static char sink[BUFFER_BYTES];
    for (int round = 0; round < ROUND_COUNT; round++) {
        struct call *call = start_call(function, fds[1]);
        sleep_ms(BLOCK_DELAY_MS);
        REQUIRE(pthread_setname_np(pthread_self(), "renamed") == 0);
        pid_t child = fork_checked();
        if (!child)
            _exit(0);
        wait_for_child(child, 0);
        for (long received_bytes = 0; received_bytes < BUFFER_BYTES;) {
            CHECK(!is_call_done(call) || call->result == BUFFER_BYTES, "a call transferred only %ld bytes",
                  call->result);
            if (poll(&(struct pollfd){fds[0], POLLIN}, 1, 1) == 1)
                received_bytes += read(fds[0], sink, BUFFER_BYTES);
        }
        REQUIRE(FINISH_CALL(call) == BUFFER_BYTES);
    }
}

int main(void) {
    int fds[2];
    REQUIRE(mkfifo("fifo", 0600) == 0);
    REQUIRE((fds[0] = open("fifo", O_RDWR)) >= 0 && (fds[1] = open("fifo", O_WRONLY)) >= 0);
    REQUIRE(unlink("fifo") == 0);
    fork_during_call(write_all, fds);
    open_unix_pair(fds);
    fork_during_call(send_file, fds);
}
