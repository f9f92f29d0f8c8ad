// The stack pages of a thread are released when it exits: after 32 short-lived threads that touch
// 1 MiB of stack each have been joined, resident anonymous memory has grown by less than 8 MiB.
#include "memory_usage.h"

enum { PAGE_BYTES = 4096, THREAD_COUNT = 32, TOUCHED_BYTES = 1 << 20, STACK_BYTES = 2 << 20 };
enum { ROUND_COUNT = 5, MAX_GROWTH_KIB = 8 << 10 };

static void touch_stack(long id) {
    volatile char buffer[TOUCHED_BYTES];
    for (int offset = TOUCHED_BYTES - 1; offset >= 0; offset -= PAGE_BYTES)
        buffer[offset] = 1;
    REQUIRE(buffer[TOUCHED_BYTES - 1] == 1);
}

int main(void) {
    pthread_attr_t attr;
    REQUIRE(pthread_attr_init(&attr) == 0 && pthread_attr_setstacksize(&attr, STACK_BYTES) == 0);
    join_thread(start_thread_with_attr(&attr, touch_stack, 0));
    long initial_kib = get_anonymous_kib();
    for (int round = 0; round < ROUND_COUNT; round++) {
        pthread_t threads[THREAD_COUNT];
        for (int i = 0; i < THREAD_COUNT; i++)
            threads[i] = start_thread_with_attr(&attr, touch_stack, i);
        join_threads(threads, THREAD_COUNT);
        long growth_kib = get_anonymous_kib() - initial_kib;
        CHECK(growth_kib < MAX_GROWTH_KIB,
              "round %d: %ld KiB more is resident after the joins, expected under %d KiB", round, growth_kib,
              MAX_GROWTH_KIB);
    }
}
