// getrusage(RUSAGE_THREAD).ru_minflt does not include the page faults of other threads.
#include "check.h"
#include <sys/resource.h>

enum { PAGE_COUNT = 2000, PAGE_BYTES = 4096, MAX_OWN_FAULTS = 200 };

static long get_minor_fault_count(void) {
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage.ru_minflt;
}

static void touch_pages(long unused) {
    char *memory =
        mmap(NULL, PAGE_COUNT * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    madvise(memory, PAGE_COUNT * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (int i = 0; i < PAGE_COUNT; i++)
        ((volatile char *)memory)[i * PAGE_BYTES] = 1;
}

static void measure_faults(long unused) {
    long initial_count = get_minor_fault_count();
    run_threads(1, touch_pages);
    long increase = get_minor_fault_count() - initial_count;
    CHECK(increase <= MAX_OWN_FAULTS,
          "ru_minflt increased by %ld while another thread touched %d pages, expected at most %d", increase,
          PAGE_COUNT, MAX_OWN_FAULTS);
}

int main(void) {
    run_threads(1, measure_faults);
}
