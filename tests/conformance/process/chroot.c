// After a chroot to an empty directory, every thread has the new root, no directory descriptor is open, and
// threads, blocking calls, shared futexes and fork still work. Needs root.
#include "calls.h"
#include <sys/stat.h>

static int release_pipe[2];
static sem_t *semaphore;

static void check_new_root(long id) {
    read_byte(release_pipe[0]);
    EXPECT_ERRNO(access("/proc", F_OK), ENOENT);
    sleep_ms(1);
    REQUIRE(sem_wait(semaphore) == 0);
}

int main(void) {
    char dir[] = "/tmp/root-XXXXXX";
    pthread_t threads[16];
    closefrom(3);
    REQUIRE(pipe(release_pipe) == 0);
    start_threads(threads, 8, check_new_root);
    REQUIRE(mkdtemp(dir) && chdir(dir) == 0 && rmdir(dir) == 0);
    if (chroot("."))
        return SKIP;
    struct stat info;
    for (int fd = 3; fd < 4096; fd++)
        CHECK(fstat(fd, &info) || !S_ISDIR(info.st_mode), "descriptor %d is a directory", fd);

    semaphore = map_shared_memory(sizeof *semaphore);
    REQUIRE(sem_init(semaphore, 1, 0) == 0);
    start_threads(threads + 8, 8, check_new_root);
    for (int i = 0; i < ARRAY_SIZE(threads); i++)
        write_byte(release_pipe[1], 0);
    pid_t pid = fork_checked();
    if (!pid) {
        sleep_ms(20);
        for (int i = 0; i < ARRAY_SIZE(threads); i++)
            sem_post(semaphore);
        _exit(0);
    }
    join_threads(threads, ARRAY_SIZE(threads));
    wait_for_child(pid, 0);
}
