// The thread count in /proc/self/status, in /proc/self/stat and in the link count of /proc/self/task equals
// the number of the program's threads, as they start and exit.
#include "calls.h"
#include <sys/stat.h>

enum { THREADS_FIELD = 20 };
static int release_pipe[2];

static void wait_for_release(long id) {
    read_byte(release_pipe[0]);
}

static long read_status_count(void) {
    char text[4096];
    char *line = strstr(read_text_file(text, sizeof text, "/proc/%d/status", getpid()), "\nThreads:");
    REQUIRE(line);
    return strtol(line + strlen("\nThreads:"), NULL, 10);
}

static long read_stat_count(void) {
    char text[1024];
    char *field = strrchr(read_text_file(text, sizeof text, "/proc/self/stat"), ')');
    for (int i = 2; field && i < THREADS_FIELD; i++)
        field = strchr(field + 1, ' ');
    REQUIRE(field);
    return strtol(field, NULL, 10);
}

static void expect_thread_count(int count) {
    struct stat info;
    WAIT_UNTIL(read_status_count() == count, "status counts %ld threads, expected %d", read_status_count(),
               count);
    CHECK(read_stat_count() == count, "stat counts %ld threads, expected %d", read_stat_count(), count);
    REQUIRE(stat("/proc/self/task", &info) == 0 && (int)info.st_nlink == count + 2);
    int proc = open("/proc", O_RDONLY), task = openat(proc, "self/task/", O_RDONLY);
    REQUIRE(fstatat(proc, "self/task/", &info, 0) == 0 && (int)info.st_nlink == count + 2);
    REQUIRE(fstat(task, &info) == 0 && (int)info.st_nlink == count + 2);
    close(task);
    close(proc);
}

int main(void) {
    pthread_t threads[40];
    REQUIRE(pipe(release_pipe) == 0);
    start_threads(threads, ARRAY_SIZE(threads), wait_for_release);
    expect_thread_count(ARRAY_SIZE(threads) + 1);
    for (int i = 0; i < ARRAY_SIZE(threads); i++)
        write_byte(release_pipe[1], 0);
    join_threads(threads, ARRAY_SIZE(threads));
    expect_thread_count(1);
}
