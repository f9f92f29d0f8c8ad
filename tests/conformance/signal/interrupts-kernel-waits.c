// A handled signal ends waits for children, FIFO peers, record locks and futexes with EINTR. SA_RESTART
// restarts them, except a futex wait with a timeout.
#include "calls.h"

#include <sys/stat.h>

enum { WAITPID, WAITID, FIFO, RECORD_LOCK, FUTEX, SHARED_FUTEX, TIMED_FUTEX, VARIANT_COUNT };
enum { NON_RESTARTING_SIGNAL = SIGUSR1, RESTARTING_SIGNAL = SIGUSR2 };
static char fifo_path[40];
static int waiter_fd, word, *shared_word;

static struct flock write_lock = {.l_type = F_WRLCK};
static atomic_int restart_count;

static void count_restart(int sig, siginfo_t *info, void *context) {
    restart_count++;
}

static long call_blocking(long variant) {

    switch (variant) {
    case WAITPID:
        return wait(NULL);
    case WAITID:
        return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED);
    case FIFO:
        return open(fifo_path, O_RDONLY);
    case RECORD_LOCK:
        return fcntl(waiter_fd, F_OFD_SETLKW, &write_lock);
    case FUTEX:
        return call_futex(&word, FUTEX_WAIT_PRIVATE, 0);
    case SHARED_FUTEX:
        return call_futex(shared_word, FUTEX_WAIT, 0);
    default:
        return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){LONG_TIMEOUT_S, 0});
    }
}

static void check_interruption(int variant) {
    struct call *call = START_BLOCKED_CALL(call_blocking, variant);
    int sig = variant < TIMED_FUTEX ? NON_RESTARTING_SIGNAL : RESTARTING_SIGNAL;
    for (restart_count = 0; sig == NON_RESTARTING_SIGNAL && restart_count < 2;) {
        int before = restart_count;
        pthread_kill(call->thread, RESTARTING_SIGNAL);
        WAIT_UNTIL(restart_count > before, "no handler ran during wait %d", variant);
        EXPECT_BLOCKED(call);
    }
    CHECK(INTERRUPT_CALL(call, sig) == -1 && errno == EINTR, "wait %d returned errno %d", variant, errno);
}

static void prepare_files(void) {
    char dir[] = "/tmp/waits-XXXXXX", path[40];
    REQUIRE(mkdtemp(dir));
    snprintf(path, sizeof path, "%s/fifo", dir);
    REQUIRE(mkfifo(path, 0600) == 0);
    snprintf(fifo_path, sizeof fifo_path, "/proc/self/fd/%d", open(path, O_PATH));
    REQUIRE(unlink(path) == 0 && rmdir(dir) == 0);
    int holder_fd = memfd_create("lock", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", holder_fd);
    REQUIRE((waiter_fd = open(path, O_RDWR)) >= 0 && fcntl(holder_fd, F_OFD_SETLK, &write_lock) == 0);
}

int main(void) {
    int exit_pipe[2];
    REQUIRE(pipe(exit_pipe) == 0);
    // The child is the target of wait and waitid. It exits when the parent closes exit_pipe.
    if (!fork_checked()) {

        close(exit_pipe[1]);
        try_read_byte(exit_pipe[0]);
        _exit(0);
    }
    prepare_files();
    shared_word = map_shared_memory(sizeof *shared_word);
    install_handler(NON_RESTARTING_SIGNAL, noop_handler, 0);
    install_handler(RESTARTING_SIGNAL, count_restart, SA_RESTART);
    for (int variant = 0; variant < VARIANT_COUNT; variant++)
        check_interruption(variant);
    close(exit_pipe[1]);
    REQUIRE(wait(NULL) > 0);
}
