// Code that first reads __rseq_size after threads exist, like a library loaded then, finds it consistent: if
// it is nonzero, the thread's area is registered.
#include "check.h"
#include <dlfcn.h>
#include <linux/rseq.h>
#include <stddef.h>

static void check_rseq_area(long id) {
    const unsigned *size = dlsym(RTLD_DEFAULT, "__rseq_size");
    const ptrdiff_t *offset = dlsym(RTLD_DEFAULT, "__rseq_offset");
    REQUIRE(size && offset);
    volatile struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + *offset);
    CHECK(!*size || (int)area->cpu_id >= 0, "__rseq_size is %u but cpu_id is %d", *size, (int)area->cpu_id);
}

int main(void) {
    run_threads(1, check_rseq_area);
    check_rseq_area(0);
}
