// Raw syscalls. They return -errno, and use neither libc nor the thread's errno. Only arch.h includes this
// header.
#pragma once

#include <stdbool.h>
#include <sys/syscall.h>

// Bypasses sys_guard.
static inline long sys_call_unguarded(long number, long a, long b, long c, long d, long e, long f);

// If set, sys_call calls it instead of the kernel; the syscall proxy sets it. It is weak so that this header
// needs no source file.
__attribute__((weak)) long (*sys_guard)(long number, const long arg[6]);

__attribute__((cold, noinline, unused)) static long sys_call_guarded(long number, long a, long b, long c,
                                                                     long d, long e, long f) {
    return sys_guard(number, (const long[6]){a, b, c, d, e, f});
}

// Always inlined, because the kernel flushes the return address predictor, so every return after a syscall is
// mispredicted.
__attribute__((always_inline)) static inline long sys_call(long number, long a, long b, long c, long d,
                                                           long e, long f) {
    if (__builtin_expect(sys_guard != 0, 0))
        return sys_call_guarded(number, a, b, c, d, e, f);
    return sys_call_unguarded(number, a, b, c, d, e, f);
}

#define SYS_PADDED(number, a, b, c, d, e, f, ...) \
    sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

// SYS(read, fd, buffer, size)
#define SYS(name, ...) SYS_EXPANDED(__NR_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_EXPANDED(...) SYS_PADDED(__VA_ARGS__)

static inline bool sys_failed(long result) {
    return (unsigned long)result > -4096UL;
}
