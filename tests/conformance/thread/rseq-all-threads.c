// The rseq area of every thread stays registered across preemption and sleeps: on one CPU, no other thread
// runs during a critical section that is not aborted. The areas are glibc's, and in a second run the
// program's own.
#include "check.h"
#include "rseq_section.h"
#include <sys/rseq.h>

enum { THREAD_COUNT = 6, LOOP_COUNT = 200000, ROUND_COUNT = 200 };

static atomic_long counter;
static __thread struct rseq own_area = {.cpu_id = RSEQ_CPU_ID_UNINITIALIZED};

static void run_critical_sections(long id) {
    volatile struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    if (!__rseq_size) {
        area = &own_area;
        REQUIRE(syscall(SYS_rseq, area, RSEQ_AREA_BYTES, 0, ABORT_SIGNATURE) == 0);
    }
    for (int round = 0; round < ROUND_COUNT; round++) {
        counter++;
        if (round % 50 == 0)
            sleep_ms(1);
        CHECK((int)area->cpu_id >= 0, "cpu_id is %d in round %d", (int)area->cpu_id, round);
        long increase = measure_in_critical_section(area, &counter, LOOP_COUNT);
        CHECK(!increase, "other threads increased the counter by %ld during a critical section", increase);
    }
    if (!__rseq_size)
        EXPECT_ERRNO(syscall(SYS_rseq, area, RSEQ_AREA_BYTES, 0, ABORT_SIGNATURE), EBUSY);
}

int main(int argc, char **argv) {
    if (argc == 1 && !__rseq_size)
        return SKIP;
    pin_to_current_cpu();
    run_threads(THREAD_COUNT, run_critical_sections);
    restart_without_glibc_rseq(argc, argv);
}
