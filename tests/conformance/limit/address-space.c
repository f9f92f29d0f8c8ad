// At RLIMIT_AS, pthread_create fails with EAGAIN and existing threads keep working. After they exit, their
// address space is available for new threads or a large mapping.
#include "calls.h"
#include <malloc.h>
#include <sys/resource.h>

enum {
    AVAILABLE_BYTES = 256 << 20,
    STACK_SIZE = 1 << 20,
    MAX_COUNT = AVAILABLE_BYTES / STACK_SIZE,
    MIN_COUNT = MAX_COUNT * 8 / 10
};
static int release_pipe[2];

static void *run_worker(void *arg) {
    read_byte(release_pipe[0]);
    sleep_ms(1);
    return NULL;
}

static void exhaust_address_space(const pthread_attr_t *attr) {
    pthread_t threads[2 * MAX_COUNT];
    int count = 0, error;
    while (!(error = pthread_create(&threads[count], attr, run_worker, NULL)))
        CHECK(++count < ARRAY_SIZE(threads), "pthread_create did not fail at RLIMIT_AS");
    CHECK(error == EAGAIN && count >= MIN_COUNT, "error %d after %d threads", error, count);
    for (int i = 0; i < count; i++)
        write_byte(release_pipe[1], 0);
    join_threads(threads, count);
}

int main(void) {
    char text[128];
    pthread_attr_t attr;
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attr);
    REQUIRE(pthread_attr_setstacksize(&attr, STACK_SIZE) == 0 && pipe(release_pipe) == 0);
    start_idle_thread();
    rlim_t limit =
        strtoul(read_text_file(text, sizeof text, "/proc/self/statm"), NULL, 10) * 4096 + AVAILABLE_BYTES;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}))
        return SKIP;
    exhaust_address_space(&attr);
    exhaust_address_space(&attr);
    REQUIRE(mmap(NULL, AVAILABLE_BYTES / 2, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}
