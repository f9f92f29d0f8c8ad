// With RLIMIT_NOFILE at 32 the program can open all 32 descriptors. With none available, threads still start,
// sleep, poll and block in read.
#include "calls.h"
#include <sys/resource.h>

enum { FD_LIMIT = 32 };
static int fds[2];

static void sleep_poll_and_read(long id) {
    sleep_ms(2);
    REQUIRE(poll(&(struct pollfd){fds[1], POLLIN, 0}, 1, 2) == 0);
    read_byte(fds[0]);
}

static void exhaust_descriptors(void) {
    for (int expected = fds[1] + 1; expected < FD_LIMIT; expected++)
        CHECK(dup(fds[0]) == expected, "dup did not return descriptor %d (errno %d)", expected, errno);
    EXPECT_ERRNO(dup(fds[0]), EMFILE);
}

static void run_child(int order) {
    closefrom(3);
    open_unix_pair(fds);
    if (order == 0)
        start_idle_thread();
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FD_LIMIT, FD_LIMIT}) == 0);
    if (order == 1)
        start_idle_thread();
    exhaust_descriptors();
    pthread_t threads[MAX_THREADS];
    start_threads(threads, get_thread_count(), sleep_poll_and_read);
    sleep_ms(20);
    for (int i = 0; i < get_thread_count(); i++)
        write_byte(fds[1], 0);
    join_threads(threads, get_thread_count());
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == FD_LIMIT &&
            limit.rlim_max == FD_LIMIT);
    REQUIRE(close(FD_LIMIT - 1) == 0 && dup(fds[0]) == FD_LIMIT - 1);
    _exit(0);
}

int main(void) {
    // The first thread starts before the limit is set, or after.
    for (int order = 0; order < 2; order++) {
        pid_t pid = fork_checked();
        if (!pid)
            run_child(order);
        wait_for_child(pid, 0);
    }
}
