// A process that alternates between running threads and calling unshare as its only thread does not grow.
#include "calls.h"
#include <malloc.h>

enum { WARM_UP_ROUND_COUNT = 20, ROUND_COUNT = 100, THREAD_COUNT = 12, MAX_GROWTH_PAGES = 1024 };
static pthread_barrier_t barrier;

static void wait_at_barrier(long unused) {
    pthread_barrier_wait(&barrier);
}

static long read_mapped_page_count(void) {
    long page_count;
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fscanf(file, "%ld", &page_count) == 1 && fclose(file) == 0);
    return page_count;
}

static void run_rounds(int round_count) {
    for (int i = 0; i < round_count; i++) {
        run_threads(THREAD_COUNT, wait_at_barrier);
        // The kernel releases a thread some time after its join.
        WAIT_UNTIL(unshare(CLONE_THREAD) == 0, "unshare failed with errno %d", errno);
    }
}

int main(void) {
    if (unshare(CLONE_THREAD))
        return SKIP;
    REQUIRE(mallopt(M_ARENA_MAX, 1) == 1 && pthread_barrier_init(&barrier, NULL, THREAD_COUNT) == 0);
    run_rounds(WARM_UP_ROUND_COUNT);
    long initial_page_count = read_mapped_page_count();
    run_rounds(ROUND_COUNT);
    long growth = read_mapped_page_count() - initial_page_count;
    CHECK(growth <= MAX_GROWTH_PAGES, "the address space grew by %ld pages in %d rounds", growth,
          ROUND_COUNT);
}
