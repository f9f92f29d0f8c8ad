// SIGPIPE is delivered to the writing thread before the write returns, or stays pending for only that thread
// if it is blocked. MSG_NOSIGNAL suppresses it.
#include "check.h"

static __thread volatile int own_count;
static atomic_int total_count;
static pthread_barrier_t barrier;
static char large_buffer[1 << 20];

static void handle_signal(int sig, siginfo_t *info, void *context) {
    own_count++, total_count++;
}

static void close_after_delay(long fd) {
    sleep_ms(10), close(fd);
}

static void run_worker(long id) {
    int fds[2], sockets[2];
    REQUIRE(pipe(fds) == 0);
    pthread_t thread = start_thread(close_after_delay, fds[0]);
    REQUIRE(write(fds[1], large_buffer, sizeof large_buffer) < (long)sizeof large_buffer);
    CHECK(own_count == 1, "a blocked writer whose read end was closed received %d signals", own_count);
    join_thread(thread);

    open_unix_pair(sockets);
    close(sockets[0]);
    EXPECT_ERRNO(send(sockets[1], "x", 1, MSG_NOSIGNAL), EPIPE);
    CHECK(own_count == 1, "MSG_NOSIGNAL raised SIGPIPE");
    EXPECT_ERRNO(write(sockets[1], "x", 1), EPIPE);
    CHECK(own_count == 2, "a write to a closed socket raised %d signals", own_count - 1);

    if (id % 2)
        change_signal_mask(SIG_BLOCK, SIGPIPE);
    if (id % 4 == 1)
        EXPECT_ERRNO(write(fds[1], "x", 1), EPIPE);
    pthread_barrier_wait(&barrier);
    CHECK(own_count == 2 && is_signal_pending(SIGPIPE) == (id % 4 == 1),
          "a blocked SIGPIPE was handled, or is pending for the wrong thread");
    sigset_t set = make_signal_set(SIGPIPE);
    if (id % 4 == 1)
        REQUIRE(sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGPIPE);
    change_signal_mask(SIG_UNBLOCK, SIGPIPE);
}

int main(void) {
    install_handler(SIGPIPE, handle_signal, 0);
    pthread_barrier_init(&barrier, NULL, get_thread_count());
    run_threads(get_thread_count(), run_worker);
    CHECK(total_count == 2 * get_thread_count() && !own_count, "%d signals were handled, expected %d",
          total_count, 2 * get_thread_count());
}
