// A thread that reads or polls a signalfd receives process-directed signals and its own thread-directed
// signals, never those of another thread.
#include "check.h"
#include <sys/signalfd.h>

ALLOW_LOCKED_THREADS(1, "an unshared descriptor table belongs to a kernel thread");

static int fd;

static void run_reader(long id) {
    struct signalfd_siginfo info;
    if (id % 2)
        CHECK(poll(&(struct pollfd){fd, POLLIN}, 1, TIMEOUT_MS) == 1, "poll missed a signal");
    REQUIRE(read(fd, &info, sizeof info) == sizeof info);
    REQUIRE((int)info.ssi_signo == SIGRTMIN && (int)info.ssi_pid == getpid());
    CHECK(info.ssi_int == id, "thread %ld read the signal sent to thread %d", id, info.ssi_int);
}

// After unshare(CLONE_FILES), `file` is the signalfd in this thread and a regular file in the others.
static void read_in_own_table(long file) {
    struct signalfd_siginfo info;
    REQUIRE(unshare(CLONE_FILES) == 0 && dup2(fd, file) == file && fcntl(file, F_SETFL, O_NONBLOCK) == 0);
    REQUIRE(raise(SIGRTMIN) == 0 && read(file, &info, sizeof info) == sizeof info);
}

int main(void) {
    sigset_t set = make_signal_set(SIGRTMIN);
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    REQUIRE((fd = signalfd(-1, &set, 0)) >= 0);
    pthread_t threads[MAX_THREADS];
    for (int id = 0; id < 2; id++) {
        threads[0] = start_thread(run_reader, id);
        sleep_ms(10);
        REQUIRE(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = id}) == 0);
        join_thread(threads[0]);
    }
    start_threads(threads, get_thread_count(), run_reader);
    sleep_ms(20);
    for (int id = get_thread_count() - 1; id >= 0; id--) {
        REQUIRE(pthread_sigqueue(threads[id], SIGRTMIN, (union sigval){.sival_int = id}) == 0);
        CHECK(poll(&(struct pollfd){fd, POLLIN}, 1, 0) == 0,
              "poll in the main thread reports another thread's signal");
    }
    join_threads(threads, get_thread_count());
    int file = memfd_create("regular", 0);
    write_byte(file, 0);
    join_thread(start_thread(read_in_own_table, file));
}
