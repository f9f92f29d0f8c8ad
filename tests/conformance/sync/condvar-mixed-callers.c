// A waiter on a condition variable is woken by every route to glibc's pthread_cond_signal.
#include "calls.h"
#include <dlfcn.h>
#include <threads.h>

typedef int signal_function(pthread_cond_t *cond);

#ifdef PLUGIN
signal_function signal_in_plugin, signal_through_next;
int signal_in_plugin(pthread_cond_t *cond) {
    return pthread_cond_signal(cond);
}

int signal_through_next(pthread_cond_t *cond) {
    signal_function *function = dlsym(RTLD_NEXT, "pthread_cond_signal");
    return function ? function(cond) : EINVAL;
}
#else
enum route { C11, VFORK, HANDLE, VERSION, DEEP_BINDING, NEXT, NAMESPACE, ROUTE_COUNT };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static atomic_int is_ready;

static long wait_until_ready(long route) {
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    while (!is_ready)
        REQUIRE(pthread_cond_wait(&cond, &mutex) == 0);
    return pthread_mutex_unlock(&mutex);
}

static int signal_with_c11(pthread_cond_t *target) {
    return cnd_signal((cnd_t *)target);
}

static int signal_in_vfork_child(pthread_cond_t *target) {
    pid_t child = vfork(); // NOLINT(*vfork*)
    if (!child)
        _exit(pthread_cond_signal(target)); // NOLINT(*Vfork*)
    wait_for_child(child, 0);
    return 0;
}

static signal_function *find_function(enum route route, const char *plugin_path) {
    switch (route) {
    case C11:
        return signal_with_c11;
    case VFORK:
        return signal_in_vfork_child;
    case HANDLE:
        return dlsym(dlopen("libc.so.6", RTLD_NOW), "pthread_cond_broadcast");
    case VERSION:
        return dlvsym(RTLD_NEXT, "pthread_cond_signal", "GLIBC_2.3.2");
    case DEEP_BINDING:
        return dlsym(dlopen(plugin_path, RTLD_NOW | RTLD_DEEPBIND), "signal_in_plugin");
    case NEXT:
        return dlsym(dlopen(plugin_path, RTLD_NOW), "signal_through_next");
    default:
        return dlsym(dlmopen(LM_ID_NEWLM, plugin_path, RTLD_NOW), "signal_in_plugin");
    }
}

int main(int argc, char **argv) {
    for (enum route route = 0; route < ROUTE_COUNT; route++) {
        pid_t child = fork_checked();
        if (!child) {
            struct call *call = START_BLOCKED_CALL(wait_until_ready, route);
            signal_function *function = find_function(route, argv[1]);
            sleep_ms(BLOCK_DELAY_MS);
            REQUIRE(pthread_mutex_lock(&mutex) == 0);
            is_ready = 1;
            REQUIRE(pthread_mutex_unlock(&mutex) == 0);
            REQUIRE(function && function(&cond) == 0 && FINISH_CALL(call) == 0);
            _exit(0);
        }
        wait_for_child(child, 0);
    }
}
#endif
