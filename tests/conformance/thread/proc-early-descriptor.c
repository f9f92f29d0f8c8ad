// Paths relative to a descriptor of /proc that precedes the first thread, or to /proc as the working
// directory, describe the program's threads.
#include "check.h"
#include <sys/stat.h>

static int proc_fd;

static void expect_thread_count(int directory_fd, int expected) {
    struct stat status;
    WAIT_UNTIL(fstatat(directory_fd, "self/task/", &status, 0) == 0 && status.st_nlink == 2 + expected,
               "self/task has %d links, expected %d", (int)status.st_nlink, 2 + expected);
}

static void check_own_entries(long directory_fd) {
    expect_thread_count(directory_fd, 2);
    char text[16] = "";
    int fd = openat(directory_fd, "thread-self/stat", O_RDONLY);
    REQUIRE(read(fd, text, sizeof text - 1) > 0 && strtol(text, NULL, 10) == gettid());
    close(fd);
}

int main(void) {
    REQUIRE((proc_fd = open("/proc", O_RDONLY | O_DIRECTORY)) >= 0);
    join_thread(start_thread(check_own_entries, proc_fd));
    expect_thread_count(proc_fd, 1);
    REQUIRE(chdir("/proc") == 0);
    join_thread(start_thread(check_own_entries, AT_FDCWD));
}
