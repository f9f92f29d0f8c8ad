// When a process is killed, exits or execs while its sleeping threads hold shared robust
// mutexes, another process gets EOWNERDEAD from every one of them.
#include "check.h"

ALLOW_LOCKED_THREADS(get_thread_count(),
                     "the kernel walks the robust list of each kernel thread when a process dies");

enum { KILLED, EXITS, EXECS };
static struct {
    pthread_mutex_t locks[MAX_THREADS];
    atomic_int held_count, may_exit;
} * shared;

static void run_owner(long id) {
    REQUIRE(pthread_mutex_lock(&shared->locks[id]) == 0);
    shared->held_count++;
    for (;;)
        sleep_ms(1000);
}

static void recover_mutex(long id) {
    struct timespec deadline = make_deadline(CLOCK_REALTIME, TIMEOUT_MS);
    int err = pthread_mutex_timedlock(&shared->locks[id], &deadline);
    CHECK(err == EOWNERDEAD, "locking dead thread %ld's mutex returned %d, expected EOWNERDEAD", id, err);
    REQUIRE(!pthread_mutex_consistent(&shared->locks[id]) && !pthread_mutex_unlock(&shared->locks[id]));
}

int main(int argc, char **argv) {
    if (argc > 1)
        return 0;
    shared = map_shared_memory(sizeof *shared);
    pthread_mutexattr_t attr;
    pthread_mutexattr_init(&attr);
    pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
    for (int i = 0; i < get_thread_count(); i++)
        REQUIRE(pthread_mutex_init(&shared->locks[i], &attr) == 0);

    for (int exit_mode = KILLED; exit_mode <= EXECS; exit_mode++) {
        pthread_t threads[MAX_THREADS];
        shared->held_count = shared->may_exit = 0;
        pid_t child = fork_checked();
        if (!child) {
            start_threads(threads, get_thread_count(), run_owner);
            WAIT_UNTIL(shared->may_exit, "the parent did not set may_exit");
            if (exit_mode == EXECS)
                REQUIRE(execl("/proc/self/exe", argv[0], "again", NULL) == 0);
            _exit(0);
        }
        WAIT_UNTIL(shared->held_count == get_thread_count(),
                   "the child's threads did not lock their mutexes");
        start_threads(threads, get_thread_count(), recover_mutex);
        sleep_ms(20);
        if (exit_mode == KILLED)
            kill(child, SIGKILL);
        else
            shared->may_exit = 1;
        wait_for_child(child, exit_mode == KILLED ? SIGKILL : 0);
        join_threads(threads, get_thread_count());
    }
}
