// /proc/self/task supports rewinddir, seekdir and small getdents64 buffers, and still lists an exited main
// thread. The fd and fdinfo directories list exactly the program's descriptors.
#include "calls.h"
#include "fd_listing.h"
#include <dirent.h>
#include <sys/stat.h>

enum { THREAD_COUNT = 300 };
static pthread_barrier_t barrier;

static int count_remaining_entries(DIR *dir) {
    int count = 0;
    for (struct dirent *entry; (entry = readdir(dir));)
        count += entry->d_name[0] != '.';
    return count;
}

static void check_tasks(void) {
    DIR *dir = opendir("/proc/self/task");
    REQUIRE(dir && count_remaining_entries(dir) == THREAD_COUNT + 1);
    rewinddir(dir);
    for (int i = 0; i < 12; i++)
        REQUIRE(readdir(dir));
    long position = telldir(dir);
    REQUIRE(count_remaining_entries(dir) == THREAD_COUNT - 9);
    seekdir(dir, position);
    REQUIRE(count_remaining_entries(dir) == THREAD_COUNT - 9);

    char record[40];
    int count = 0, copy = dup(dirfd(dir));
    REQUIRE(lseek(copy, 0, SEEK_SET) == 0);
    EXPECT_ERRNO(syscall(SYS_getdents64, copy, record, 8), EINVAL);
    while (syscall(SYS_getdents64, copy, record, sizeof record) > 0)
        count++;
    REQUIRE(count == THREAD_COUNT + 3);
    struct statx info;
    REQUIRE(statx(copy, "", AT_EMPTY_PATH, STATX_NLINK, &info) == 0 && info.stx_nlink == THREAD_COUNT + 3);
    close(copy);
    closedir(dir);
}

static void wait_at_barrier(long id) {
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void check_after_main_exit(long id) {
    char text[4096];
    WAIT_UNTIL(strstr(read_text_file(text, sizeof text, "/proc/self/status"), "\nState:\tZ"),
               "main is not a zombie");
    WAIT_UNTIL(strstr(read_text_file(text, sizeof text, "/proc/self/status"), "\nThreads:\t2\n"),
               "main is not counted");
    DIR *dir = opendir("/proc/self/task");
    REQUIRE(dir && count_remaining_entries(dir) == 2);
    exit(0);
}

int main(void) {
    static pthread_t threads[THREAD_COUNT];
    pthread_barrier_init(&barrier, NULL, THREAD_COUNT + 1);
    start_threads(threads, THREAD_COUNT, wait_at_barrier);
    pthread_barrier_wait(&barrier); // a starting thread's malloc may briefly open a file
    check_tasks();
    expect_fd_listing("/proc/self/fd");
    expect_fd_listing("/proc/thread-self/fdinfo");
    pthread_barrier_wait(&barrier);
    join_threads(threads, THREAD_COUNT);
    start_thread(check_after_main_exit, 0);
    pthread_exit(NULL);
}
