// A process-shared recursive mutex excludes a non-main thread of another process, even if the
// lock function was resolved with dlsym on a handle to libc.
#include "check.h"
#include <dlfcn.h>

static struct {
    pthread_mutex_t mutex;
    atomic_int holder_tid, is_finished;
} * shared;
static int (*try_lock_mutex)(pthread_mutex_t *);

static void hold_mutex(long unused) {
    REQUIRE(try_lock_mutex(&shared->mutex) == 0);
    shared->holder_tid = gettid();
    WAIT_UNTIL(shared->is_finished, "the other process did not try to lock the mutex");
}

static void contend_for_mutex(long unused) {
    WAIT_UNTIL(shared->holder_tid, "the other process did not lock the mutex");
    int error = try_lock_mutex(&shared->mutex);
    shared->is_finished = 1;
    CHECK(error == EBUSY,
          "pthread_mutex_trylock in thread %d returned %d while thread %d of another process "
          "held the mutex, expected EBUSY",
          gettid(), error, shared->holder_tid);
}

int main(void) {
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    REQUIRE(libc && (try_lock_mutex = dlsym(libc, "pthread_mutex_trylock")));
    shared = map_shared_memory(sizeof *shared);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    REQUIRE(pthread_mutex_init(&shared->mutex, &attributes) == 0);
    pid_t child = fork_checked();
    run_threads(1, child ? contend_for_mutex : hold_mutex);
    if (child)
        wait_for_child(child, 0);
}
