// A futex is shared exactly when its mapping is: after mremap and MAP_FIXED, and after part of a mapping has
// been replaced or unmapped.
#include "calls.h"

enum { PAGE_BYTES = 4096, READ_WRITE = PROT_READ | PROT_WRITE };

static long wait_at_address(long address) {
    return call_futex((void *)address, FUTEX_WAIT, 0);
}

static void expect_wake(int line, char *wait_address, char *wake_address) {
    struct call *call = START_BLOCKED_CALL(wait_at_address, (long)wait_address);
    WAIT_UNTIL(call_futex(wake_address, FUTEX_WAKE, 1) == 1, "FUTEX_WAKE at line %d found no waiter", line);
    REQUIRE(FINISH_CALL(call) == 0);
}

static char *map_pages(char *address, int pages, int flags, int fd) {
    char *memory =
        mmap(address, (size_t)pages * PAGE_BYTES, READ_WRITE, flags | (address ? MAP_FIXED : 0), fd, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

int main(void) {
    int file = memfd_create("words", 0);
    REQUIRE(ftruncate(file, 4L * PAGE_BYTES) == 0);
    char *view = map_pages(NULL, 4, MAP_SHARED, file);
    start_idle_thread();

    char *area = map_pages(NULL, 4, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    expect_wake(__LINE__, area, area);
    map_pages(area, 3, MAP_SHARED_VALIDATE, file);
    expect_wake(__LINE__, area, view);
    map_pages(area + PAGE_BYTES, 1, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    expect_wake(__LINE__, area + PAGE_BYTES, area + PAGE_BYTES);
    expect_wake(__LINE__, area + 2L * PAGE_BYTES, view + 2L * PAGE_BYTES);
    REQUIRE(munmap(area + PAGE_BYTES, PAGE_BYTES) == 0);
    expect_wake(__LINE__, view, area);

    char *moved = map_pages(NULL, 4, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    REQUIRE(mremap(area, PAGE_BYTES, 4UL * PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, moved) == moved);
    expect_wake(__LINE__, moved + 3L * PAGE_BYTES, view + 3L * PAGE_BYTES);
    char *alias = mremap(view, 0, PAGE_BYTES, MREMAP_MAYMOVE);
    REQUIRE(alias != MAP_FAILED);
    expect_wake(__LINE__, alias, moved);
}
