// All descriptor numbers are available to the program: each new descriptor is the lowest unused number,
// numbers that it never opened are closed, and any number below RLIMIT_NOFILE can be a dup2 target.
#include "check.h"
#include <sys/resource.h>

static int fds[2];

static void run_reader(long id) {
    sleep_ms(1), read_byte(fds[0]);
}

static void block_and_wake(void) {
    pthread_t threads[MAX_THREADS];
    start_threads(threads, get_thread_count(), run_reader);
    sleep_ms(20);
    for (int i = 0; i < get_thread_count(); i++)
        write_byte(fds[1], 0);
    join_threads(threads, get_thread_count());
}

static void check_fd_numbers(long limit) {
    for (int expected = 5; expected < 300; expected++) {
        int fd = dup(fds[0]);
        CHECK(fd == expected, "dup returned fd %d, expected %d", fd, expected);
    }
    close(0);
    block_and_wake();
    REQUIRE(open("/dev/null", O_RDONLY) == 0);
    for (int fd = 300; fd < limit; fd++) {
        CHECK(fcntl(fd, F_GETFD) == -1, "fd %d is open but the program never opened it", fd);
        CHECK(dup2(0, fd) == fd && close(fd) == 0, "cannot dup2 onto fd %d (errno %d)", fd, errno);
    }
    block_and_wake();
}

int main(void) {
    struct rlimit file_limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &file_limit) == 0);
    closefrom(3);
    REQUIRE(pipe(fds) == 0);
    CHECK(fds[0] == 3 && fds[1] == 4, "the first pipe has fds %d and %d", fds[0], fds[1]);
    block_and_wake();
    join_thread(start_thread(check_fd_numbers, file_limit.rlim_cur < 32768 ? file_limit.rlim_cur : 32768));
}
