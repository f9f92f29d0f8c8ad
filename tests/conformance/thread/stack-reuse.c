// A stack has a guard of the requested size, also when it is reused. Protection changes that a thread made to
// its stack before that was unmapped do not affect a later thread.
#include "calls.h"

enum { PAGE_BYTES = 4096, LARGE_STACK_BYTES = 64 << 20 };
static int fds[2];

static int is_readable(const char *address) {
    long n = write(fds[1], address, 1);
    REQUIRE(n == 1 || errno == EFAULT);
    return n == 1;
}

static char *get_stack_bottom(size_t *guard) {
    pthread_attr_t attr;
    void *bottom;
    size_t size;
    REQUIRE(pthread_getattr_np(pthread_self(), &attr) == 0 &&
            pthread_attr_getstack(&attr, &bottom, &size) == 0);
    REQUIRE(pthread_attr_getguardsize(&attr, guard) == 0);
    pthread_attr_destroy(&attr);
    return bottom;
}

static void check_stack(long modification) {
    size_t guard;
    char *bottom = get_stack_bottom(&guard);
    for (size_t offset = PAGE_BYTES; offset <= guard; offset += PAGE_BYTES)
        CHECK(!is_readable(bottom - offset), "the guard is readable %zu bytes below the stack", offset);
    for (long page = 0; page < 8; page++)
        CHECK(is_readable(bottom + page * PAGE_BYTES), "page %ld of the stack is unreadable", page);
    if (modification == 1)
        REQUIRE(mprotect(bottom, 2UL * PAGE_BYTES, PROT_NONE) == 0);
    if (modification == 2)
        REQUIRE(mmap(bottom, 2UL * PAGE_BYTES, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
                bottom);
}

static void run_with_stack(size_t size, size_t guard, int modification) {
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    REQUIRE(pthread_attr_setstacksize(&attr, size) == 0 && pthread_attr_setguardsize(&attr, guard) == 0);
    join_thread(start_thread_with_attr(&attr, check_stack, modification));
    pthread_attr_destroy(&attr);
}

int main(void) {
    static const size_t guard_pages[] = {1, 16, 2, 0, 4, 1};
    REQUIRE(pipe(fds) == 0);
    for (int i = 0; i < ARRAY_SIZE(guard_pages); i++) {
        run_with_stack((512 << 10) - guard_pages[i] * PAGE_BYTES, guard_pages[i] * PAGE_BYTES, 0);
        run_with_stack(LARGE_STACK_BYTES - guard_pages[i] * PAGE_BYTES, guard_pages[i] * PAGE_BYTES, 0);
    }
    // These are too large for libc's cache, so it unmaps each one.
    for (int i = 0; i < 6; i++)
        run_with_stack(LARGE_STACK_BYTES, PAGE_BYTES, i % 3);
}
