// pthread_create does not call the program's dlopen. A program that interposes dlopen with a wrapper
// that takes a mutex, as heap profilers do, can create its first thread while it holds that mutex.
#include "check.h"
#include <dlfcn.h>

enum { LOCK_TIMEOUT_MS = 1000 };

static pthread_mutex_t wrapper_mutex = PTHREAD_MUTEX_INITIALIZER;

void *dlopen(const char *path, int flags) {
    struct timespec deadline = make_deadline(CLOCK_REALTIME, LOCK_TIMEOUT_MS);
    int error = pthread_mutex_timedlock(&wrapper_mutex, &deadline);
    CHECK(!error, "deadlock: dlopen(\"%s\") was called while the caller held the wrapper's mutex (error %d)",
          path ? path : "NULL", error);
    void *(*next_dlopen)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    void *handle = next_dlopen(path, flags);
    REQUIRE(pthread_mutex_unlock(&wrapper_mutex) == 0);
    return handle;
}

static void do_nothing(long id) {}

int main(void) {
    REQUIRE(pthread_mutex_lock(&wrapper_mutex) == 0);
    pthread_t thread = start_thread(do_nothing, 0);
    REQUIRE(pthread_mutex_unlock(&wrapper_mutex) == 0);
    join_thread(thread);
}
