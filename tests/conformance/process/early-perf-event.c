// A perf event that the main thread opens for itself before the first thread counts its page faults only.
#include "check.h"
#include <linux/perf_event.h>

ALLOW_LOCKED_THREADS(1, "a perf event measures one kernel thread");

enum { PAGE_COUNT = 500, PAGE_BYTES = 4096, THREAD_COUNT = 16 };

static void touch_pages(long id) {
    volatile char *pages = mmap(NULL, (size_t)PAGE_COUNT * PAGE_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    madvise((void *)pages, (size_t)PAGE_COUNT * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (long page = 0; page < PAGE_COUNT; page++)
        pages[page * PAGE_BYTES] = 1;
}

int main(void) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_PAGE_FAULTS,
                                         .exclude_kernel = 1};
    int fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0L);
    if (fd < 0)
        return SKIP;
    run_threads(THREAD_COUNT, touch_pages);
    touch_pages(0);
    long count;
    REQUIRE(read(fd, &count, sizeof count) == sizeof count);
    CHECK(count >= PAGE_COUNT && count < 2L * PAGE_COUNT, "counted %ld faults for %d pages", count,
          PAGE_COUNT);
}
