// A thread's files in /proc behave as the kernel's do: they are regenerated on a read at offset 0, share
// their offset with duplicates, can be opened by any equivalent path, and fail with ESRCH after the thread
// exits.
#include "calls.h"
#include <sys/prctl.h>
#include <sys/uio.h>

static int release_pipe[2];

static const char *read_from_start(int fd) {
    static char text[4096];
    long length = pread(fd, text, sizeof text - 1, 0);
    REQUIRE(length > 0);
    text[length] = 0;
    return text;
}

static int open_at_checked(int dir, const char *path, int flags) {
    int fd = openat(dir, path, flags);
    CHECK(fd >= 0, "cannot open %s (errno %d)", path, errno);
    return fd;
}

static void test_other_thread_files(void) {
    char path[64], text[4096];
    struct call *call = START_BLOCKED_CALL(try_read_byte, release_pipe[0]);
    snprintf(path, sizeof path, "./self//task/../task/%d/.", call->tid);
    int dir = open_at_checked(open_at_checked(AT_FDCWD, "//proc/", O_PATH), path, O_PATH);
    int comm = open_at_checked(dir, "comm", O_RDWR), status = open_at_checked(dir, "fd/../status", O_RDONLY);

    REQUIRE(write(comm, "a\\b\n) c\td", 9) == 9);
    REQUIRE(!strcmp(read_from_start(comm), "a\\b\n) c\td\n"));
    REQUIRE(strstr(read_from_start(status), "Name:\ta\\\\b\\n) c\td\n"));
    REQUIRE(strstr(read_from_start(open_at_checked(dir, "stat", O_RDONLY)), " (a\\b\n) c\td) "));
    REQUIRE(write(comm, "a name that is too long", 23) == 23);
    REQUIRE(strstr(read_from_start(status), "Name:\ta name that is \n"));
    EXPECT_ERRNO(write(open_at_checked(dir, "comm", O_RDONLY), "x", 1), EBADF);
    EXPECT_ERRNO(read(open_at_checked(dir, "comm", O_WRONLY), text, 1), EBADF);
    EXPECT_ERRNO(read(open_at_checked(dir, "comm", O_PATH), text, 1), EBADF);
    EXPECT_ERRNO(syscall(SYS_read, comm, NULL, 1), EFAULT);
    snprintf(path, sizeof path, "/proc/self/fd/%d", open_at_checked(dir, "comm", O_PATH));
    REQUIRE(!strcmp(read_text_file(text, sizeof text, "%s", path), "a name that is \n"));

    int copy = fcntl(comm, F_DUPFD, 0);
    struct iovec parts[] = {{text + 2, 3}, {text + 5, 100}};
    REQUIRE(read(comm, text, 2) == 2 && lseek(copy, 0, SEEK_CUR) == 2 && close(comm) == 0);
    REQUIRE(readv(dup(copy), parts, 2) == 14 && !strncmp(text, "a name that is \n", 16));
    REQUIRE(read(copy, text, 1) == 0 && lseek(copy, 0, SEEK_SET) == 0 && read(copy, text, 1) == 1);

    write_byte(release_pipe[1], 0);
    FINISH_CALL(call);
    WAIT_UNTIL(pread(status, text, sizeof text, 0) == -1 && errno == ESRCH,
               "reading the status of an exited thread does not fail with ESRCH");
    EXPECT_ERRNO(write(copy, "x", 1), ESRCH);
    REQUIRE(openat(dir, "maps", O_RDONLY) == -1 && (errno == ENOENT || errno == ESRCH));
}

static void test_cpu_time(long id) {
    char text[1024];
    long ticks[2];
    while (get_clock_ms(CLOCK_THREAD_CPUTIME_ID) < 60)
        spin_ms(1);
    REQUIRE(strtol(read_text_file(text, sizeof text, "/proc/thread-self/schedstat"), NULL, 10) >= 40000000);
    char *field = strrchr(read_text_file(text, sizeof text, "/proc/thread-self/stat"), ')');
    for (int i = 2; field && i < 14; i++)
        field = strchr(field + 1, ' ');
    REQUIRE(field);
    ticks[0] = strtol(field, &field, 10);
    ticks[1] = strtol(field, NULL, 10);
    REQUIRE(ticks[0] + ticks[1] >= 3);
}

static void test_timer_slack(long id) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/timerslack_ns", gettid());
    REQUIRE(write(open_at_checked(AT_FDCWD, path, O_WRONLY), "12345", 5) == 5);
    sleep_ms(1);
    REQUIRE(prctl(PR_GET_TIMERSLACK) == 12345);
}

static void test_signal_dispositions(void) {
    char text[4096];
    REQUIRE(signal(SIGSEGV, SIG_IGN) != SIG_ERR);
    install_handler(SIGUSR1, noop_handler, 0);
    unsigned long ignored = 0, caught = 0, standard_signals = 0x7fffffff;
    for (int sig = 1; sig < 32; sig++) {
        struct sigaction action;
        REQUIRE(sigaction(sig, NULL, &action) == 0);
        if (action.sa_handler != SIG_DFL)
            *(action.sa_handler == SIG_IGN ? &ignored : &caught) |= 1UL << (sig - 1);
    }
    read_text_file(text, sizeof text, "/proc/self/status");
    REQUIRE((strtoul(strstr(text, "SigIgn:") + 7, NULL, 16) & standard_signals) == ignored);
    REQUIRE((strtoul(strstr(text, "SigCgt:") + 7, NULL, 16) & standard_signals) == caught);
}

int main(void) {
    REQUIRE(pipe(release_pipe) == 0);
    test_other_thread_files();
    run_threads(1, test_cpu_time);
    run_threads(1, test_timer_slack);
    REQUIRE(prctl(PR_GET_TIMERSLACK) != 12345);
    test_signal_dispositions();
}
