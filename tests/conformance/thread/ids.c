// Thread ids are unique and stable, and only the main thread's equals the pid. tgkill signals a thread by its
// tid while it is alive and fails with ESRCH after it has exited.
#include "check.h"

static pid_t tids[MAX_THREADS], pid;
static __thread long thread_index = -1;
static atomic_int signal_counts[MAX_THREADS];
static pthread_barrier_t barrier;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    CHECK(thread_index >= 0 && gettid() == tids[thread_index], "the handler ran under another thread's id");
    signal_counts[thread_index]++;
}

static void run_worker(long id) {
    thread_index = id;
    tids[id] = gettid();
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 10; i++) {
        sleep_ms(1);
        CHECK(gettid() == tids[id] && syscall(SYS_gettid) == tids[id], "thread %ld's id changed", id);
        CHECK(getpid() == pid && tids[id] != pid, "a thread has the wrong pid, or the pid as its id");
    }
    pthread_barrier_wait(&barrier);
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    pid = getpid();
    install_handler(SIGUSR1, handle_signal, 0);
    pthread_barrier_init(&barrier, NULL, get_thread_count() + 1);
    start_threads(threads, get_thread_count(), run_worker);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < get_thread_count(); i++) {
        for (int j = 0; j < i; j++)
            CHECK(tids[i] != tids[j], "two threads share id %d", tids[i]);
        REQUIRE(tgkill(pid, tids[i], 0) == 0);
        REQUIRE((i % 2 ? tgkill(pid, tids[i], SIGUSR1) : syscall(SYS_tgkill, pid, tids[i], SIGUSR1)) == 0);
        WAIT_UNTIL(signal_counts[i] == 1, "a signal sent by id did not reach thread %d", i);
        CHECK(gettid() == pid, "the main thread's id is not the pid");
    }
    pthread_barrier_wait(&barrier);
    join_threads(threads, get_thread_count());
    for (int i = 0; i < get_thread_count(); i++)
        WAIT_UNTIL(tgkill(pid, tids[i], 0) == -1 && errno == ESRCH,
                   "tgkill does not fail with ESRCH for an exited thread");
}
