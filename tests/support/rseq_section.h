// An rseq critical section that detects whether it was interrupted without being aborted.
#pragma once
#include "check.h"
#include <linux/rseq.h>

enum { ABORT_SIGNATURE = 0x53053053, RSEQ_AREA_BYTES = 32 };

// Returns how much *counter increased during a critical section of loop_count iterations, or 0 if the section
// was aborted.
static inline long measure_in_critical_section(volatile struct rseq *area, atomic_long *counter,
                                               long loop_count) {
    long increase;
    __asm__ volatile(
        ".pushsection .data\n"
        ".balign 32\n"
        "0: .long 0, 0\n"
        ".quad 1f, 3f - 1f, 4f\n"
        ".popsection\n"
        "lea 0b(%%rip), %[increase]\n"
        "mov %[increase], %[descriptor]\n"
        "1: mov %[counter], %[increase]\n"
        "neg %[increase]\n"
        "2: dec %[remaining]\n"
        "jnz 2b\n"
        "add %[counter], %[increase]\n"
        "3: jmp 5f\n"
        ".long %c[signature]\n"
        "4: xor %[increase], %[increase]\n"
        "5:"
        : [increase] "=&r"(increase), [remaining] "+r"(loop_count), [descriptor] "=m"(area->rseq_cs)
        : [counter] "m"(*counter), [signature] "i"(ABORT_SIGNATURE)
        : "cc", "memory");
    return increase;
}

// Threads that the caller creates afterwards inherit the affinity.
static inline void pin_to_current_cpu(void) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    REQUIRE(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

// Call first in main. Executes the program again, with one argument, so that glibc registers no rseq area.
static inline void restart_without_glibc_rseq(int argc, char **argv) {
    if (argc > 1)
        return;
    setenv("GLIBC_TUNABLES", "glibc.pthread.rseq=0", 1);
    execl("/proc/self/exe", argv[0], "without-glibc-rseq", NULL);
    FAIL("execl failed with errno %d", errno);
}
