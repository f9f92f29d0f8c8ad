// pthread_getattr_np returns a thread's actual stack bounds, 6 MiB of a default stack is usable, and a
// caller-supplied stack is used and can be unmapped as soon as pthread_join returns.
#include "check.h"
#include <sys/resource.h>

enum { SUPPLIED_STACK_BYTES = 128 << 10 };

static size_t get_stack_bounds(char **low) {
    pthread_attr_t attr;
    size_t size;
    char *frame_address = __builtin_frame_address(0);
    REQUIRE(!pthread_getattr_np(pthread_self(), &attr) && !pthread_attr_getstack(&attr, (void **)low, &size));
    pthread_attr_destroy(&attr);
    CHECK(frame_address > *low && frame_address < *low + size, "the thread runs outside its reported stack");
    return size;
}

__attribute__((noipa)) static void recurse_on_stack(int pages) {
    volatile char frame[4000];
    char *low;
    frame[0] = frame[3999] = pages;
    if (pages)
        recurse_on_stack(pages - 1);
    else
        sleep_ms(2), get_stack_bounds(&low);
    CHECK(frame[0] == (char)pages && frame[3999] == (char)pages, "a stack frame was overwritten");
}

static void use_default_stack(long id) {
    char *low;
    size_t size = get_stack_bounds(&low);
    CHECK(size > 7 << 20, "the default stack has only %zu bytes", size);
    recurse_on_stack((6 << 20) / 4000);
}

static void expect_supplied_stack(long expected) {
    char *low;
    sched_yield();
    CHECK(get_stack_bounds(&low) == SUPPLIED_STACK_BYTES && low == (char *)expected,
          "the supplied stack is not the one in use");
}

static void run_on_supplied_stacks(long id) {
    for (int i = 0; i < 100; i++) {
        pthread_attr_t attr;
        char *stack =
            mmap(NULL, SUPPLIED_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_attr_init(&attr);
        REQUIRE(pthread_attr_setstack(&attr, stack, SUPPLIED_STACK_BYTES) == 0);
        pthread_t thread = start_thread_with_attr(&attr, expect_supplied_stack, (long)stack);
        if (i % 2)
            join_thread(thread);
        else
            while (pthread_tryjoin_np(thread, NULL))
                usleep(1);
        munmap(stack, SUPPLIED_STACK_BYTES);
    }
}

int main(void) {
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_STACK, &limit) == 0);
    if (limit.rlim_cur < 8 << 20 || limit.rlim_cur == RLIM_INFINITY)
        return SKIP;
    run_threads(4, use_default_stack);
    use_default_stack(0);
    run_threads(3, run_on_supplied_stacks);
}
