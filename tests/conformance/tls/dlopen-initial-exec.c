// Loading a library with initial-exec TLS initialises it in both existing and new threads.
#ifdef PLUGIN
static __thread long value __attribute__((tls_model("initial-exec"))) = 7;
long *get_tls_address(void) {
    return &value;
}
#else
#include "check.h"
#include <dlfcn.h>

static long *(*_Atomic get_tls_address)(void);
static const char *path;
static int release_pipe[2];

static void check_tls(long id) {
    long *address = get_tls_address();
    CHECK(*address == 7, "the library's TLS was initialised to %ld, expected 7", *address);
    *address = 100 + id;
    sleep_ms(5);
    CHECK(get_tls_address() == address && *address == 100 + id,
          "thread %ld lost its copy of the library's TLS", id);
}

static void wait_then_check_tls(long id) {
    read_byte(release_pipe[0]);
    check_tls(id);
}

static void load_library(long id) {
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library, "%s", dlerror());
    get_tls_address = dlsym(library, "get_tls_address");
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2 && pipe(release_pipe) == 0);
    path = argv[1];
    pthread_t threads[MAX_THREADS];
    start_threads(threads, get_thread_count(), wait_then_check_tls);
    sleep_ms(20);
    run_threads(1, load_library);
    for (int i = 0; i < get_thread_count(); i++)
        write_byte(release_pipe[1], 0);
    join_threads(threads, get_thread_count());
    run_threads(get_thread_count(), check_tls);
    check_tls(-1);
}
#endif
