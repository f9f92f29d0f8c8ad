// Bytes sent through pipes and sockets by random calls of random sizes, with signals arriving, are received
// complete and in order. A partial count or an error occurs only with a signal or MSG_DONTWAIT, or for a read
// without MSG_WAITALL.
#include "property.h"
#include <sys/uio.h>

enum { STREAM_COUNT = 4, BUFFER_BYTES = 1 << 20, MAX_TRANSFER_BYTES = 100000 };
static char data[BUFFER_BYTES];
static int fds[STREAM_COUNT][2], is_socket[STREAM_COUNT];
static atomic_int finished_count;
static __thread volatile int signal_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void wait_until_ready(int fd, short event) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    int ready = get_random_below(2) ? poll(&(struct pollfd){fd, event, 0}, 1, -1)
                                    : select(fd + 1, event == POLLIN ? &set : NULL,
                                             event == POLLOUT ? &set : NULL, NULL, NULL);
    REQUIRE_PROPERTY(ready == 1 || errno == EINTR);
}

// Makes one random call, and returns the number of bytes transferred.
static long transfer_bytes(long stream, int is_writer, char *buffer, long size) {
    int fd = fds[stream][is_writer], method = get_random_below(is_socket[stream] ? 4 : 2),
        before = signal_count;
    int split_offset = get_random_below((int)size), flags = method == 2 ? MSG_DONTWAIT
                                                            : is_writer ? 0
                                                                        : MSG_WAITALL;
    struct iovec parts[] = {{buffer, split_offset}, {buffer + split_offset, size - split_offset}};
    long n;
    if (method == 0)
        n = is_writer ? write(fd, buffer, size) : read(fd, buffer, size);
    else if (method == 1)
        n = is_writer ? writev(fd, parts, 2) : readv(fd, parts, 2);
    else
        n = is_writer ? send(fd, buffer, size, flags) : recv(fd, buffer, size, flags);
    int signalled = signal_count != before, may_be_short = method == 2 || (!is_writer && method < 2);
    REQUIRE_PROPERTY(n > 0 || (n < 0 && errno == EINTR && signalled) ||
                     (n < 0 && errno == EAGAIN && method == 2));
    REQUIRE_PROPERTY(n == size || may_be_short || signalled);
    if (n < 0)
        wait_until_ready(fd, is_writer ? POLLOUT : POLLIN);
    return n < 0 ? 0 : n;
}

static void run_worker(long id) {
    long stream = id / 2;
    int is_writer = id % 2 != 0;
    char buffer[MAX_TRANSFER_BYTES];
    select_random_stream(id);
    for (long offset = 0, n; offset < BUFFER_BYTES; offset += n) {
        long size = 1 + get_random_below(get_random_below(2) ? 100 : MAX_TRANSFER_BYTES);
        n = transfer_bytes(stream, is_writer, is_writer ? data + offset : buffer,
                           size < BUFFER_BYTES - offset ? size : BUFFER_BYTES - offset);
        REQUIRE_PROPERTY(is_writer || !memcmp(buffer, data + offset, n));
        delay_randomly();
    }
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    REQUIRE_PROPERTY(is_writer || try_read_byte(fds[stream][0]) == 0);
    REQUIRE_PROPERTY(close(fds[stream][is_writer]) == 0);
    finished_count++;
}

static void run_random_program(void) {
    pthread_t threads[2 * STREAM_COUNT];
    for (int i = 0; i < BUFFER_BYTES; i++)
        data[i] = (char)get_random_below(256);
    for (int i = 0; i < STREAM_COUNT; i++) {
        is_socket[i] = get_random_below(3);
        if (!is_socket[i])
            REQUIRE(pipe(fds[i]) == 0);
        else
            (is_socket[i] == 1 ? open_unix_pair : open_tcp_pair)(fds[i]);
        if (is_socket[i] == 1)
            set_socket_option(fds[i][1], SO_SNDBUF, 4096 << get_random_below(5));
    }
    finished_count = 0;
    start_threads(threads, ARRAY_SIZE(threads), run_worker);
    while (finished_count < ARRAY_SIZE(threads)) {
        pthread_kill(threads[get_random_below(ARRAY_SIZE(threads))], get_random_below(2) ? SIGUSR1 : SIGUSR2);
        usleep(get_random_below(200));
    }
    join_threads(threads, ARRAY_SIZE(threads));
}

int main(int argc, char **argv) {
    install_handler(SIGUSR1, handle_signal, 0);
    install_handler(SIGUSR2, handle_signal, SA_RESTART);
    return run_seeds(argc, argv, run_random_program);
}
