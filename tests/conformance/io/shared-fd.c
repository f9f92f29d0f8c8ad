// Many threads can block on one descriptor: one burst of data or connections wakes every reader and acceptor,
// EOF wakes all readers, and a reader and a writer can block on one socket concurrently.
#include "check.h"

static int fds[2], listener;
static atomic_int completed_count;
static char large_buffer[1 << 20];

static void run_reader(long id) {
    read_byte(fds[0]), completed_count++;
}

static void read_eof(long id) {
    char byte;
    REQUIRE(read(fds[0], &byte, 1) == 0);
    completed_count++;
}

static void run_acceptor(long id) {
    REQUIRE(accept(listener, NULL, NULL) >= 0);
    completed_count++;
}

static void write_large_buffer(long id) {
    REQUIRE(write(fds[0], large_buffer, sizeof large_buffer) == sizeof large_buffer), completed_count++;
}

static struct sockaddr_in addr;
static void write_burst(void) {
    REQUIRE(write(fds[1], large_buffer, get_thread_count()) == get_thread_count());
}
static void close_writer(void) {
    close(fds[1]);
}
static void connect_burst(void) {
    for (int i = 0; i < get_thread_count(); i++)
        connect_tcp_socket(&addr);
}

static void expect_all_woken(void (*function)(long), void (*trigger)(void), const char *description) {
    pthread_t threads[MAX_THREADS];
    completed_count = 0;
    start_threads(threads, get_thread_count(), function);
    sleep_ms(20);
    trigger();
    WAIT_UNTIL(completed_count == get_thread_count(), "only %d of %d %s woke", completed_count,
               get_thread_count(), description);
    join_threads(threads, get_thread_count());
}

int main(void) {
    REQUIRE(pipe(fds) == 0);
    expect_all_woken(run_reader, write_burst, "pipe readers");
    expect_all_woken(read_eof, close_writer, "readers of a closed pipe");
    open_tcp_pair(fds);
    expect_all_woken(run_reader, write_burst, "socket readers");
    expect_all_woken(read_eof, close_writer, "readers of a closed socket");
    listener = open_tcp_listener(&addr);
    expect_all_woken(run_acceptor, connect_burst, "acceptors");

    open_unix_pair(fds);
    completed_count = 0;
    pthread_t threads[] = {start_thread(run_reader, 0), start_thread(write_large_buffer, 0)};
    sleep_ms(20);
    write_byte(fds[1], 0);
    WAIT_UNTIL(completed_count == 1, "the reader of a socket with a blocked writer did not wake");
    static char sink[sizeof large_buffer];
    REQUIRE(recv(fds[1], sink, sizeof sink, MSG_WAITALL) == sizeof sink);
    join_threads(threads, 2);
}
