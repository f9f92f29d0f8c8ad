// Many threads can block concurrently in FIFO open, flock, F_OFD_SETLKW and waitpid, while the main thread
// keeps running and unblocks them.
#include "check.h"
#include <sys/file.h>
#include <sys/stat.h>

enum { OPEN, FLOCK, FCNTL, WAITPID };
static char dir[] = "/tmp/waits-XXXXXX", fifo_path[40], file_path[40];
static struct flock write_lock = {.l_type = F_WRLCK};
static pid_t children[MAX_THREADS];
static pthread_t threads[MAX_THREADS];
static atomic_int entered_count, completed_count;
static int variant;

static void run_waiter(long id) {
    int fd = variant == FLOCK || variant == FCNTL ? open(file_path, O_RDWR) : -1;
    entered_count++;
    if (variant == OPEN)
        REQUIRE((fd = open(fifo_path, O_RDONLY)) >= 0);
    if (variant == FLOCK)
        REQUIRE(flock(fd, LOCK_EX) == 0);
    if (variant == FCNTL)
        REQUIRE(fcntl(fd, F_OFD_SETLKW, &write_lock) == 0);
    if (variant == WAITPID)
        wait_for_child(children[id], W_EXITCODE(id + 2, 0));
    completed_count++;
    sleep_ms(1);
    close(fd);
}

static void start_waiters(int new_variant) {
    variant = new_variant;
    entered_count = completed_count = 0;
    start_threads(threads, get_thread_count(), run_waiter);
    WAIT_UNTIL(entered_count == get_thread_count(), "only %d threads reached wait %d", entered_count,
               variant);
    sleep_ms(20);
    CHECK(!completed_count, "wait %d did not block", variant);
}

static void join_waiters(void) {
    WAIT_UNTIL(completed_count == get_thread_count(), "only %d threads returned from wait %d",
               completed_count, variant);
    join_threads(threads, get_thread_count());
}

int main(void) {
    // The files are unlinked immediately and then opened through /proc/self/fd.
    REQUIRE(mkdtemp(dir));
    sprintf(fifo_path, "%s/fifo", dir);
    REQUIRE(mkfifo(fifo_path, 0600) == 0);
    int path_fd = open(fifo_path, O_PATH);
    unlink(fifo_path);
    rmdir(dir);
    sprintf(fifo_path, "/proc/self/fd/%d", path_fd);
    sprintf(file_path, "/proc/self/fd/%d", fileno(tmpfile()));

    start_waiters(OPEN);
    REQUIRE(open(fifo_path, O_WRONLY) >= 0);
    join_waiters();
    for (int new_variant = FLOCK; new_variant <= FCNTL; new_variant++) {
        int fd = open(file_path, O_RDWR);
        REQUIRE((new_variant == FLOCK ? flock(fd, LOCK_EX) : fcntl(fd, F_OFD_SETLK, &write_lock)) == 0);
        start_waiters(new_variant);
        close(fd);
        join_waiters();
    }
    int release_pipe[2];
    char byte;
    REQUIRE(pipe(release_pipe) == 0);
    for (int i = 0; i < get_thread_count(); i++)
        if (!(children[i] = fork_checked()))
            close(release_pipe[1]), _exit(read(release_pipe[0], &byte, 1) + i + 2);
    start_waiters(WAITPID);
    close(release_pipe[1]);
    join_waiters();
}
