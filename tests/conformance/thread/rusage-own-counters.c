// RUSAGE_THREAD counts a thread's own page faults and sleeps across context switches, and the main thread's
// counters do not decrease when it creates its first thread.
#include "check.h"
#include <sys/resource.h>

enum {
    ROUND_COUNT = 10,
    PAGES_PER_ROUND = 50,
    PAGE_BYTES = 4096,
    PAGE_COUNT = ROUND_COUNT * PAGES_PER_ROUND
};

static struct rusage get_usage(void) {
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage;
}

static void touch_pages_and_sleep(long id) {
    volatile char *pages = mmap(NULL, (size_t)PAGE_COUNT * PAGE_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    madvise((void *)pages, (size_t)PAGE_COUNT * PAGE_BYTES, MADV_NOHUGEPAGE);
    struct rusage before = get_usage();
    for (long page = 0; page < PAGE_COUNT; page++) {
        pages[page * PAGE_BYTES] = 1;
        if (page % PAGES_PER_ROUND == 0)
            sleep_ms(5);
    }
    struct rusage after = get_usage();
    long fault_count = after.ru_minflt - before.ru_minflt;
    CHECK(fault_count >= PAGE_COUNT && fault_count < 2L * PAGE_COUNT,
          "ru_minflt increased by %ld for %d pages", fault_count, PAGE_COUNT);
    CHECK(after.ru_nvcsw > before.ru_nvcsw, "ru_nvcsw did not increase during %d sleeps", ROUND_COUNT);
}

int main(void) {
    long initial_count = get_usage().ru_minflt;
    run_threads(8, touch_pages_and_sleep);
    long final_count = get_usage().ru_minflt;
    CHECK(final_count >= initial_count, "ru_minflt decreased from %ld to %ld", initial_count, final_count);
}
