// EFLAGS.AC belongs to one thread: it is preserved across a blocking libc call, and no other thread sees it.
#include "check.h"

enum { ROUND_COUNT = 200, ALIGNMENT_FLAG = 0x40000 };

static void check_flag(long id) {
    const struct timespec duration = {0, 20000};
    unsigned long expected = id % 2 ? ALIGNMENT_FLAG : 0;
    for (int round = 0; round < ROUND_COUNT; round++) {
        __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | expected);
        int result = round % 2 ? sched_yield() : nanosleep(&duration, NULL);
        unsigned long flags = __builtin_ia32_readeflags_u64();
        __builtin_ia32_writeeflags_u64(flags & ~ALIGNMENT_FLAG);
        REQUIRE(result == 0);
        CHECK((flags & ALIGNMENT_FLAG) == expected, "thread %ld has flags %#lx after round %d", id, flags,
              round);
    }
}

int main(void) {
    run_threads(8, check_flag);
}
