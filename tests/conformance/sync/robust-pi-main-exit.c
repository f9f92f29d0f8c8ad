// A waiter in another process gets a robust priority-inheritance mutex when its owner, the main thread, exits
// while its process continues.
#include "check.h"
#include <linux/futex.h>

ALLOW_LOCKED_THREADS(1, "the kernel must know the owner of a robust mutex in shared memory");

static pthread_mutex_t *mutex;

static void wait_for_signal(long unused) {
    pause();
}

static unsigned read_futex_word(void) {
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_SEQ_CST);
}

int main(void) {
    mutex = map_shared_memory(sizeof(pthread_mutex_t));
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    REQUIRE(pthread_mutex_init(mutex, &attributes) == 0);
    pid_t child = fork_checked();
    if (!child) {
        start_thread(wait_for_signal, 0);
        REQUIRE(pthread_mutex_lock(mutex) == 0);
        WAIT_UNTIL(read_futex_word() & FUTEX_WAITERS, "the parent did not wait for the mutex");
        pthread_exit(NULL);
    }
    WAIT_UNTIL(read_futex_word(), "the child did not lock the mutex");
    struct timespec deadline = make_deadline(CLOCK_REALTIME, TIMEOUT_MS);
    int error = pthread_mutex_timedlock(mutex, &deadline);
    kill(child, SIGKILL);
    wait_for_child(child, SIGKILL);
    CHECK(error == EOWNERDEAD, "pthread_mutex_timedlock returned %d, expected EOWNERDEAD", error);
}
