// A write to a pipe whose reader is already blocked has all its usual side effects: inotify and epoll events,
// SIGIO, and fair wake-up order. Each subtest is set up once before the process's first thread and once after
// it.
#include "check.h"

#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

enum { ROUND_COUNT = 200, PAGE_BYTES = 4096 };

static int request_pipe[2], reply_pipe[2];

static void echo_bytes(long rounds) {
    while (rounds--)
        write_byte(reply_pipe[1], read_byte(request_pipe[0]));
}

static void run_round_trips(void (*after_each)(int round)) {
    pthread_t echo_thread = start_thread(echo_bytes, ROUND_COUNT);
    for (int round = 0; round < ROUND_COUNT; round++) {
        write_byte(request_pipe[1], 0);
        read_byte(reply_pipe[0]);
        if (after_each)
            after_each(round);
    }
    join_thread(echo_thread);
}

static int event_fd;

static void expect_modification(int round) {
    char events[PAGE_BYTES];
    CHECK(read(event_fd, events, sizeof events) > 0, "inotify missed the write of round %d", round);
}

static void test_inotify_events(void) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", request_pipe[1]);
    REQUIRE((event_fd = inotify_init1(IN_NONBLOCK)) >= 0 &&
            inotify_add_watch(event_fd, path, IN_MODIFY) >= 0);
    REQUIRE((request_pipe[1] = open(path, O_WRONLY)) >=
            0); // newer kernels report only on a file opened by name
    run_round_trips(expect_modification);
}

static void expect_epollout(int round) {
    struct epoll_event event;
    CHECK(epoll_wait(event_fd, &event, 1, 0) == 1, "no EPOLLOUT edge in round %d", round);
}

static void test_epollout_edges(void) {
    REQUIRE(fcntl(request_pipe[1], F_SETPIPE_SZ, 1) == PAGE_BYTES && (event_fd = epoll_create1(0)) >= 0);
    REQUIRE(epoll_ctl(event_fd, EPOLL_CTL_ADD, request_pipe[1], &(struct epoll_event){EPOLLOUT | EPOLLET}) ==
            0);
    run_round_trips(expect_epollout);
}

static void expect_sigio(int round) {
    sigset_t signal_set = make_signal_set(SIGIO);
    CHECK(sigtimedwait(&signal_set, NULL, &(struct timespec){0}) == SIGIO, "no SIGIO in round %d", round);
}

static void test_sigio_set_by_child(void) {
    change_signal_mask(SIG_BLOCK, SIGIO);
    pid_t child = fork_checked();
    if (!child)
        _exit(fcntl(request_pipe[0], F_SETOWN, getppid()) || fcntl(request_pipe[0], F_SETFL, O_ASYNC) ? 2
                                                                                                      : 0);
    wait_for_child(child, 0);
    run_round_trips(expect_sigio);
}

enum { MESSAGE_BYTES = 200, OVERLAP_OFFSET = 3 };
static char shared_buffer[MESSAGE_BYTES + OVERLAP_OFFSET];

static void read_into_source_buffer(long unused) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        REQUIRE(read(request_pipe[0], shared_buffer + OVERLAP_OFFSET, MESSAGE_BYTES) == MESSAGE_BYTES);
        write_byte(reply_pipe[1], 0);
    }
}

static void test_overlapping_buffers(void) {
    pthread_t reader = start_thread(read_into_source_buffer, 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        for (int i = 0; i < MESSAGE_BYTES; i++)
            shared_buffer[i] = (char)(round + i);
        REQUIRE(write(request_pipe[1], shared_buffer, MESSAGE_BYTES) == MESSAGE_BYTES);
        read_byte(reply_pipe[0]);
        for (int i = 0; i < MESSAGE_BYTES; i++)
            CHECK(shared_buffer[OVERLAP_OFFSET + i] == (char)(round + i), "byte %d is wrong in round %d", i,
                  round);
    }
    join_thread(reader);
}

enum { READER_COUNT = 4 };

static void reply_with_index(long id) {
    while (read_byte(request_pipe[0]))
        write_byte(reply_pipe[1], (char)id);
}

static void test_reader_fairness(void) {
    pthread_t readers[READER_COUNT];
    int read_counts[READER_COUNT] = {0};
    start_threads(readers, READER_COUNT, reply_with_index);
    for (long deadline = get_time_ms() + TIMEOUT_MS, min_count = 0; min_count < ROUND_COUNT / READER_COUNT;) {
        CHECK(get_time_ms() < deadline, "one reader completed only %ld reads", min_count);
        write_byte(request_pipe[1], 1);
        read_counts[(int)read_byte(reply_pipe[0])]++;
        min_count = read_counts[0];
        for (int i = 1; i < READER_COUNT; i++)
            min_count = read_counts[i] < min_count ? read_counts[i] : min_count;
    }
    for (int i = 0; i < READER_COUNT; i++)
        write_byte(request_pipe[1], 0);
    join_threads(readers, READER_COUNT);
}

int main(void) {
    void (*const subtests[])(void) = {test_inotify_events, test_epollout_edges, test_sigio_set_by_child,
                                      test_overlapping_buffers, test_reader_fairness};
    for (int i = 0; i < 2 * ARRAY_SIZE(subtests); i++) {
        pid_t child = fork_checked();
        if (!child) {
            alarm(2 * TIMEOUT_MS / 1000);
            REQUIRE(pipe(request_pipe) == 0 && pipe(reply_pipe) == 0);
            if (i % 2)
                run_round_trips(NULL);
            subtests[i / 2]();
            _exit(0);
        }
        wait_for_child(child, 0);
    }
}
