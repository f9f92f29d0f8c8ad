// The functions of arch.h that are inline assembly. Only arch.h includes this header.
#pragma once

#include "runtime/arch/x86_64/registers.h"

// Records the code range from label 1 to label 2 in `section`, where signal handlers search for it.
#define RECORD_CODE_RANGE(section) \
    ".pushsection " section ", \"a\"\n .balign 4\n .long 1b - ., 2b - 1b\n.popsection\n"

__attribute__((always_inline)) static inline long sys_call_unguarded(long number, long a, long b, long c,
                                                                     long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "0"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

// rcx is zero until the syscall instruction overwrites it, which tells a handler whether the call had
// started.
static inline long sys_interruptible(const _Atomic uint32_t *word, uint32_t mask, long number,
                                     const long arg[6]) {
    register long r10 __asm__("r10") = arg[3];
    register long r8 __asm__("r8") = arg[4];
    register long r9 __asm__("r9") = arg[5];
    __asm__ volatile("xor %%ecx, %%ecx\n"
                     "1: test %[mask], (%[word])\n jnz 3f\n syscall\n2: jmp 4f\n"
                     "3: mov %[not_started], %%rax\n4:\n" RECORD_CODE_RANGE("goro_calls")
                     : "+&a"(number)
                     : "D"(arg[0]), "S"(arg[1]), "d"(arg[2]), "r"(r10), "r"(r8),
                       "r"(r9), [word] "r"(word), [mask] "r"(mask), [not_started] "i"(SYS_NOT_STARTED)
                     : "rcx", "r11", "cc", "memory");
    return number;
}

// After a fault in `instruction`, context_recover_access resumes at label 2, with `ok` still zero.
#define USER_ACCESS(instruction) \
    "xor %k[ok], %k[ok]\n1: " instruction "\n mov $1, %b[ok]\n2:\n" RECORD_CODE_RANGE("goro_accesses")

static inline bool user_load32(const uint32_t *from, uint32_t *value) {
    bool ok;
    __asm__ volatile(USER_ACCESS("mov (%2), %1") : [ok] "=&q"(ok), "=r"(*value) : "r"(from) : "memory");
    return likely(ok);
}

static inline bool user_load64(const void *from, uint64_t *value) {
    bool ok;
    __asm__ volatile(USER_ACCESS("mov (%2), %1") : [ok] "=&q"(ok), "=r"(*value) : "r"(from) : "memory");
    return likely(ok);
}

static inline bool user_store32(uint32_t *to, uint32_t value) {
    bool ok;
    __asm__ volatile(USER_ACCESS("mov %1, (%2)") : [ok] "=&q"(ok) : "r"(value), "r"(to) : "memory");
    return likely(ok);
}

static inline bool user_store64(void *to, uint64_t value) {
    bool ok;
    __asm__ volatile(USER_ACCESS("mov %1, (%2)") : [ok] "=&q"(ok) : "r"(value), "r"(to) : "memory");
    return likely(ok);
}

// The kernel stores the CPU number in IA32_TSC_AUX and in a segment limit, for the vDSO's getcpu.
static inline uint32_t cpu_get_number(void) {
    enum { PER_CPU_SEGMENT = 0x7b, CPU_BITS = 0xfff };
    uint64_t node_and_cpu = 0;
    if (cpu_has_rdpid)
        __asm__ volatile("rdpid %0" : "=r"(node_and_cpu));
    else
        __asm__ volatile("lsl %1, %k0" : "+r"(node_and_cpu) : "r"(PER_CPU_SEGMENT) : "cc");
    return node_and_cpu & CPU_BITS;
}

// Every locked instruction is already a full fence.
static inline void fence_after_swap(void) {
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void cpu_relax(void) {
    __builtin_ia32_pause();
}
