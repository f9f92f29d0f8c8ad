// Writes to a pipe whose reader is already blocked: ordering, sizes, invalid buffers, reused descriptor
// numbers and SIGIO.
#include "check.h"
#include <limits.h>

enum { ROUND_COUNT = 300, PAGE_BYTES = 4096 };

static int request_pipe[2], reply_pipe[2];

static void open_pipes(void) {
    REQUIRE(pipe(request_pipe) == 0 && pipe(reply_pipe) == 0);
}

static void close_pipes(void) {
    REQUIRE(!close(request_pipe[0]) && !close(request_pipe[1]) && !close(reply_pipe[0]) &&
            !close(reply_pipe[1]));
}

// Every write size is combined with every read size.
static const int sizes[] = {1, 7, 64, 65, PIPE_BUF - 1, PIPE_BUF, PIPE_BUF + 1};

static void read_and_check_sizes(long unused) {
    static char bytes[2 * PIPE_BUF];
    for (int round = 0; round < ROUND_COUNT; round++) {
        int capacity = sizes[round / ARRAY_SIZE(sizes) % ARRAY_SIZE(sizes)];
        for (int remaining = sizes[round % ARRAY_SIZE(sizes)]; remaining;) {
            memset(bytes, ~round, sizeof bytes);
            long actual = read(request_pipe[0], bytes, capacity);
            CHECK(actual == (remaining < capacity ? remaining : capacity),
                  "read %ld of %d bytes, with a buffer of %d", actual, remaining, capacity);
            REQUIRE(bytes[0] == (char)round && bytes[actual - 1] == (char)round &&
                    bytes[actual] == (char)~round);
            remaining -= (int)actual;
        }
        write_byte(reply_pipe[1], 0);
    }
}

static void test_sizes(void) {
    static char bytes[2 * PIPE_BUF];
    pthread_t reader = start_thread(read_and_check_sizes, 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        int size = sizes[round % ARRAY_SIZE(sizes)];
        memset(bytes, round, size);
        REQUIRE(write(request_pipe[1], bytes, size) == size);
        read_byte(reply_pipe[0]);
    }
    join_thread(reader);
}

static void expect_child_first(long unused) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        CHECK(read_byte(request_pipe[0]) == 'c',
              "a write was read before an earlier write of another process");
        REQUIRE(read_byte(request_pipe[0]) == 'p');
        write_byte(reply_pipe[1], 0);
    }
}

// The parent detects the child's write without a syscall that would let the reader run.
static void test_write_order(void) {
    atomic_int *sequence = map_shared_memory(sizeof *sequence);
    pid_t child = fork_checked();
    for (int round = 0; !child && round < ROUND_COUNT; round++) {
        while (*sequence != 2 * round + 1)
            sched_yield();
        write_byte(request_pipe[1], 'c');
        ++*sequence;
    }
    if (!child)
        _exit(0);
    pthread_t reader = start_thread(expect_child_first, 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        ++*sequence;
        for (int spins = 0; *sequence % 2; spins++)
            if (spins > 20000)
                sleep_ms(0);
        write_byte(request_pipe[1], 'p');
        read_byte(reply_pipe[0]);
    }
    join_thread(reader);
    wait_for_child(child, 0);
}

static char *last_page; // the next page is inaccessible

static void read_into_bad_buffers(long unused) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        char bytes[16] = "xxxxxxx";
        if (round % 2)
            EXPECT_ERRNO(read(request_pipe[0], last_page + PAGE_BYTES, sizeof bytes), EFAULT);
        REQUIRE(read(request_pipe[0], bytes, sizeof bytes) == 1);
        CHECK(!strcmp(bytes, "gxxxxxx"), "the buffer holds '%s'", bytes);
        write_byte(reply_pipe[1], 0);
    }
}

static void test_invalid_buffers(void) {
    last_page = map_shared_memory(2UL * PAGE_BYTES);
    REQUIRE(mprotect(last_page + PAGE_BYTES, PAGE_BYTES, PROT_NONE) == 0);
    memset(last_page, 'b', PAGE_BYTES);
    pthread_t reader = start_thread(read_into_bad_buffers, 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        if (round % 4 == 0)
            EXPECT_ERRNO(write(request_pipe[1], last_page + PAGE_BYTES - 8, 16), EFAULT);
        EXPECT_ERRNO(write(request_pipe[0], "r", 1), EBADF);
        write_byte(request_pipe[1], 'g');
        read_byte(reply_pipe[0]);
    }
    join_thread(reader);
}

static void echo_bytes(long rounds) {
    while (rounds--)
        write_byte(reply_pipe[1], read_byte(request_pipe[0]));
}

static void run_round_trips(int rounds) {
    pthread_t echo_thread = start_thread(echo_bytes, rounds);
    for (int round = 0; round < rounds; round++) {
        write_byte(request_pipe[1], (char)round);
        REQUIRE(read_byte(reply_pipe[0]) == (char)round);
    }
    join_thread(echo_thread);
}

// Reopens the pipes, and swaps their descriptor numbers in every other round.
static void test_fd_reuse(void) {
    for (int round = 0; round < 20; round++) {
        close_pipes();
        REQUIRE(pipe(round % 2 ? request_pipe : reply_pipe) == 0 &&
                pipe(round % 2 ? reply_pipe : request_pipe) == 0);
        run_round_trips(20);
    }
}

static atomic_long sum;

static void read_or_write_values(long id) {
    for (long value = 1; value <= ROUND_COUNT; value++) {
        long actual = value;
        REQUIRE((id % 2 ? read(request_pipe[0], &actual, sizeof actual)
                        : write(request_pipe[1], &actual, sizeof actual)) == sizeof actual);
        sum += id % 2 ? actual : -actual;
        sched_yield();
    }
}

static void test_many_threads(void) {
    run_threads(get_thread_count(), read_or_write_values);
    CHECK(sum == 0, "the readers' sum differs from the writers' by %ld", (long)sum);
}

static void test_sigio_per_write(void) {
    change_signal_mask(SIG_BLOCK, SIGIO);
    sigset_t signal_set = make_signal_set(SIGIO);
    pthread_t echo_thread = start_thread(echo_bytes, ROUND_COUNT);
    for (int round = 0; round < ROUND_COUNT; round++) {
        if (round == ROUND_COUNT / 2)
            REQUIRE(fcntl(request_pipe[0], F_SETOWN, getpid()) == 0 &&
                    fcntl(request_pipe[0], F_SETFL, O_ASYNC) == 0);
        write_byte(request_pipe[1], 0);
        read_byte(reply_pipe[0]);
        int signal = sigtimedwait(&signal_set, NULL, &(struct timespec){0});
        CHECK((signal == SIGIO) == (round >= ROUND_COUNT / 2), "sigtimedwait returned %d in round %d", signal,
              round);
    }
    join_thread(echo_thread);
}

int main(void) {
    open_pipes();
    test_write_order(); // first, so that the fork precedes every thread
    test_sizes();
    test_invalid_buffers();
    test_fd_reuse();
    test_many_threads();
    test_sigio_per_write();
}
