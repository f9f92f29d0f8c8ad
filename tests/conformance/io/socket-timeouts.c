// SO_RCVTIMEO and SO_SNDTIMEO end blocked calls with EAGAIN or a partial count, never early. They are per
// socket: a duplicate descriptor shares them and an accepted socket inherits them.
#include "check.h"

#define EXPECT_TIMEOUT(call) \
    do { \
        long start_ms = get_time_ms(); \
        EXPECT_ERRNO(call, EAGAIN); \
        CHECK(get_time_ms() - start_ms >= 25, "%s timed out after %ld of 40 ms", #call, \
              get_time_ms() - start_ms); \
    } while (0)

static char large_buffer[4 << 20];

static void set_timeout(int fd, int option, int ms) {
    struct timeval t = {0, ms * 1000};
    REQUIRE(setsockopt(fd, SOL_SOCKET, option, &t, sizeof t) == 0);
}

static void write_byte_after_delay(long fd) {
    sleep_ms(100);
    write_byte(fd, 0);
}

static void run_worker(long id) {
    struct sockaddr_in addr;
    int fds[2], listener = open_tcp_listener(&addr);
    char bytes[8];
    set_timeout(listener, SO_RCVTIMEO, 40);
    EXPECT_TIMEOUT(accept(listener, NULL, NULL));
    connect_tcp_socket(&addr);
    int accepted;
    WAIT_UNTIL((accepted = accept(listener, NULL, NULL)) >= 0, "the connection never arrived");
    EXPECT_TIMEOUT(read(accepted, bytes, 1));

    open_unix_pair(fds);
    int duplicate_fd = dup(fds[0]);
    set_timeout(duplicate_fd, SO_RCVTIMEO, 40);
    EXPECT_TIMEOUT(recv(fds[0], bytes, 1, 0));
    write_byte(fds[1], 0);
    CHECK(recv(fds[0], bytes, 8, MSG_WAITALL) == 1, "a timed-out MSG_WAITALL lost its partial data");
    set_timeout(duplicate_fd, SO_RCVTIMEO, 0);
    pthread_t thread = start_thread(write_byte_after_delay, fds[1]);
    read_byte(fds[0]);
    join_thread(thread);

    set_timeout(fds[1], SO_SNDTIMEO, 40);
    long n = write(fds[1], large_buffer, sizeof large_buffer);
    CHECK(n > 0 && n < (long)sizeof large_buffer, "a write that timed out returned %ld", n);
    EXPECT_TIMEOUT(send(fds[1], large_buffer, sizeof large_buffer, 0));
}

int main(void) {
    run_threads(6, run_worker);
}
