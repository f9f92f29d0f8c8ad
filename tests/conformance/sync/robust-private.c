// When a thread exits holding robust mutexes, waiters and later lockers get EOWNERDEAD, with or without
// priority inheritance. A mutex that is unlocked without pthread_mutex_consistent returns ENOTRECOVERABLE
// from then on.
#include "calls.h"

enum { RETURNS, CANCELLED, RAW_EXIT, EXIT_MODE_COUNT };
enum { MUTEX_COUNT = 3 };
static pthread_mutex_t mutexes[MUTEX_COUNT];
static int release_pipe[2];
static atomic_int is_held;

static void run_owner(long exit_mode) {
    for (int i = 0; i < MUTEX_COUNT; i++)
        REQUIRE(pthread_mutex_lock(&mutexes[i]) == 0);
    is_held = 1;
    read_byte(release_pipe[0]);
    if (exit_mode == RAW_EXIT)
        syscall(SYS_exit, 0);
}

static long lock_and_recover(long index) {
    int result = pthread_mutex_lock(&mutexes[index]);
    if (result == EOWNERDEAD)
        REQUIRE(pthread_mutex_consistent(&mutexes[index]) == 0);
    REQUIRE(pthread_mutex_unlock(&mutexes[index]) == 0);
    return result;
}

static void check_owner_exit(int protocol, int exit_mode) {
    pthread_mutexattr_t attr;
    pthread_mutexattr_init(&attr);
    pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setprotocol(&attr, protocol);
    for (int i = 0; i < MUTEX_COUNT; i++)
        REQUIRE(pthread_mutex_init(&mutexes[i], &attr) == 0);
    is_held = 0;
    pthread_t thread = start_thread(run_owner, exit_mode);
    WAIT_UNTIL(is_held, "the owner did not lock the mutexes");
    struct call *first = START_BLOCKED_CALL(lock_and_recover, 0),
                *second = START_BLOCKED_CALL(lock_and_recover, 0);
    if (exit_mode == CANCELLED)
        pthread_cancel(thread);
    else
        write_byte(release_pipe[1], 0);
    join_thread(thread);
    REQUIRE(FINISH_CALL(first) + FINISH_CALL(second) == EOWNERDEAD);
    REQUIRE(lock_and_recover(1) == EOWNERDEAD);
    REQUIRE(pthread_mutex_trylock(&mutexes[2]) == EOWNERDEAD && pthread_mutex_unlock(&mutexes[2]) == 0);
    REQUIRE(pthread_mutex_lock(&mutexes[2]) == ENOTRECOVERABLE);
}

int main(void) {
    REQUIRE(pipe(release_pipe) == 0);
    for (int exit_mode = 0; exit_mode < EXIT_MODE_COUNT; exit_mode++) {
        check_owner_exit(PTHREAD_PRIO_NONE, exit_mode);
        check_owner_exit(PTHREAD_PRIO_INHERIT, exit_mode);
    }
}
