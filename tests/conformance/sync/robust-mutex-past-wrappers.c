// A robust mutex in shared memory reports EOWNERDEAD after the process of its non-main owner is killed, if
// the lock function was resolved with dlsym on a handle to libc or with dlvsym, or was called by a library
// that was loaded with RTLD_DEEPBIND.
#include "check.h"
#include <dlfcn.h>

#ifdef PLUGIN
int lock_in_plugin(pthread_mutex_t *mutex);
int lock_in_plugin(pthread_mutex_t *mutex) {
    return pthread_mutex_lock(mutex);
}
#else
ALLOW_LOCKED_THREADS(1, "the kernel must know the owner of a robust mutex in shared memory");

static pthread_mutex_t *mutex;
static int (*lock_mutex)(pthread_mutex_t *);

static void lock_and_terminate(long unused) {
    REQUIRE(lock_mutex && lock_mutex(mutex) == 0);
    kill(getpid(), SIGKILL);
}

enum lookup { LOOKUP_BY_HANDLE, LOOKUP_BY_VERSION, LOOKUP_IN_PLUGIN, LOOKUP_COUNT };

static void *find_lock_function(enum lookup lookup, const char *plugin_path) {
    if (lookup == LOOKUP_BY_HANDLE)
        return dlsym(dlopen("libc.so.6", RTLD_NOW), "pthread_mutex_lock");
    if (lookup == LOOKUP_BY_VERSION)
        return dlvsym(RTLD_DEFAULT, "pthread_mutex_lock", "GLIBC_2.2.5");
    return dlsym(dlopen(plugin_path, RTLD_NOW | RTLD_DEEPBIND), "lock_in_plugin");
}

int main(int argc, char **argv) {
    mutex = map_shared_memory(sizeof(pthread_mutex_t));
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    REQUIRE(pthread_mutex_init(mutex, &attributes) == 0);
    for (enum lookup lookup = 0; lookup < LOOKUP_COUNT; lookup++) {
        pid_t child = fork_checked();
        if (!child) {
            lock_mutex = find_lock_function(lookup, argv[1]);
            run_threads(1, lock_and_terminate);
            _exit(0);
        }
        wait_for_child(child, SIGKILL);
        int error = pthread_mutex_trylock(mutex);
        CHECK(error == EOWNERDEAD, "pthread_mutex_trylock returned %d for lookup %d, expected EOWNERDEAD",
              error, lookup);
        REQUIRE(pthread_mutex_consistent(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
    }
}
#endif
