// An rseq area that the main thread registers before the first pthread_create stays in effect: a critical
// section is aborted whenever another thread runs on the same CPU during it.
#include "check.h"
#include "rseq_section.h"
#include <linux/futex.h>

ALLOW_LOCKED_THREADS(1, "a registration that precedes activation cannot be read back, so it cannot be moved");

enum { LOOP_COUNT = 500000, ROUND_COUNT = 1000 };

static struct rseq area = {.cpu_id = RSEQ_CPU_ID_UNINITIALIZED};
static atomic_long counter;
static atomic_int is_finished;
static int *shared_word;

static void increment_counter(long unused) {
    while (!is_finished) {
        counter++;
        syscall(SYS_futex, shared_word, FUTEX_WAIT, 0, &(struct timespec){0, 2000000});
    }
}

int main(int argc, char **argv) {
    restart_without_glibc_rseq(argc, argv);
    pin_to_current_cpu();
    if (syscall(SYS_rseq, &area, RSEQ_AREA_BYTES, 0, ABORT_SIGNATURE))
        return SKIP;
    shared_word = map_shared_memory(sizeof *shared_word);
    pthread_t thread = start_thread(increment_counter, 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        if (round % 100 == 0)
            sleep_ms(1);
        long increase = measure_in_critical_section(&area, &counter, LOOP_COUNT);
        CHECK(!increase, "another thread increased the counter by %ld during a critical section", increase);
    }
    is_finished = 1;
    join_thread(thread);
}
