// One blocking write, writev or sendmsg of 2 MiB to a pipe or socket transfers every byte and does not modify
// its iovecs. Concurrent writes of PIPE_BUF bytes are not interleaved.
#include "check.h"
#include <limits.h>
#include <sys/uio.h>

enum { BUFFER_BYTES = 2 << 20 };
static char data[BUFFER_BYTES];
static int fds[2];

static void write_all(long variant) {
    struct iovec parts[] = {{data, 70001}, {data, 0}, {data + 70001, BUFFER_BYTES - 70001}};
    long n = variant == 0   ? write(fds[1], data, BUFFER_BYTES)
             : variant == 1 ? writev(fds[1], parts, 3)
                            : sendmsg(fds[1], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0);
    CHECK(n == BUFFER_BYTES, "write of kind %ld returned %ld of %d bytes (errno %d)", variant, n,
          BUFFER_BYTES, errno);
    CHECK(parts[0].iov_len == 70001 && parts[2].iov_base == data + 70001, "the iovecs were modified");
    close(fds[1]);
}

static void check_transfer(int variant) {
    static char chunk[50000];
    pthread_t thread = start_thread(write_all, variant);
    sleep_ms(5);
    long total = 0;
    for (long n; (n = read(fds[0], chunk, sizeof chunk)); total += n)
        CHECK(n > 0 && total + n <= BUFFER_BYTES && !memcmp(chunk, data + total, n), "bad data at offset %ld",
              total);
    join_thread(thread);
    CHECK(total == BUFFER_BYTES, "%ld of %d bytes arrived", total, BUFFER_BYTES);
    close(fds[0]);
}

static void write_records(long id) {
    char record[PIPE_BUF];
    memset(record, id, sizeof record);
    for (int i = 0; i < 8; i++)
        REQUIRE(write(fds[1], record, PIPE_BUF) == PIPE_BUF);
}

int main(void) {
    for (int i = 0; i < BUFFER_BYTES; i++)
        data[i] = i % 251;
    for (int variant = 0; variant < 3; variant++) {
        if (variant < 2)
            REQUIRE(pipe(fds) == 0), check_transfer(variant);
        open_unix_pair(fds);
        check_transfer(variant);
        open_tcp_pair(fds);
        REQUIRE(setsockopt(fds[1], SOL_SOCKET, SO_SNDBUF, &(int){128 << 10}, sizeof(int)) == 0);
        check_transfer(variant);
    }

    pthread_t threads[MAX_THREADS];
    REQUIRE(pipe(fds) == 0);
    start_threads(threads, get_thread_count(), write_records);
    sleep_ms(10);
    for (int i = 0; i < 8 * get_thread_count(); i++) {
        char record[PIPE_BUF];
        REQUIRE(read(fds[0], record, PIPE_BUF) == PIPE_BUF);
        CHECK(!memcmp(record, record + 1, PIPE_BUF - 1), "two PIPE_BUF writes were interleaved");
    }
    join_threads(threads, get_thread_count());
}
