// Threads are still preempted when the address space is exhausted: with more spinning threads than
// cores, every thread gets CPU time.
#include "memory_exhaustion.h"

static atomic_int *running_count;

static void spin_until_all_run(void) {
    ++*running_count;
    while (*running_count < get_thread_count()) {
    }
}

int main(void) {
    running_count = map_shared_memory(sizeof *running_count);
    CHECK(run_threads_without_memory(spin_until_all_run, NULL),
          "only %d of %d spinning threads ran within %d ms", *running_count, get_thread_count(),
          EXHAUSTED_CHILD_TIMEOUT_MS);
}
