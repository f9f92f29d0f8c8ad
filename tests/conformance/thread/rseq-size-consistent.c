// If __rseq_size is nonzero, every thread's rseq area is registered, so its cpu_id is not negative.
#include "check.h"
#include <sys/rseq.h>

static void check_rseq_area(long is_main) {
    volatile struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    int cpu_id = area->cpu_id;
    // The volatile access prevents the compiler from reusing an earlier load of the constant.
    unsigned size = *(const volatile unsigned *)&__rseq_size;
    CHECK(!size || cpu_id >= 0, "__rseq_size is %u but cpu_id is %d in %s", size, cpu_id,
          is_main ? "the main thread" : "a new thread");
}

int main(void) {
    if (!__rseq_size)
        return SKIP;
    check_rseq_area(1);
    join_thread(start_thread(check_rseq_area, 0));
    check_rseq_area(1);
}
