// Makes the checked library's own allocations and syscalls fail at random, if FAULT_INJECTION_SEED is set.
// The seed selects the kinds of fault and their rates. At exit it prints how many of each kind it injected.
//
// Each error is one that the kernel returns for a shortage or for a missing /proc.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "runtime/runtime.h"

// Negative numbers stand for the functions that meson.build redirects here with --wrap.
enum { ALLOCATION = -1, CLONE = -2, ANY_VALUE = -1 };

// A fault applies to syscall `number` if its argument `index` equals `value`.
static struct fault {
    const char *name;
    long number;
    int error, index;
    long value;
    unsigned period; // one in this many calls fails, or none if it is 0
    _Atomic unsigned count;
} faults[] = {
    {"allocation", ALLOCATION, ENOMEM, 0, ANY_VALUE},
    {"clone", CLONE, EAGAIN, 0, ANY_VALUE},
    {"mmap", __NR_mmap, ENOMEM, 0, ANY_VALUE},
    {"mprotect", __NR_mprotect, ENOMEM, 0, ANY_VALUE},
    {"guard", __NR_madvise, ENOMEM, 2, MADV_INSTALL_GUARD},
    {"epoll_ctl", __NR_epoll_ctl, ENOSPC, 1, EPOLL_CTL_ADD},
    {"epoll_create1", __NR_epoll_create1, ENFILE, 0, ANY_VALUE},
    {"eventfd2", __NR_eventfd2, ENFILE, 0, ANY_VALUE},
    {"signalfd4", __NR_signalfd4, ENFILE, 0, -1U},
    {"timerfd_create", __NR_timerfd_create, ENFILE, 0, ANY_VALUE},
    {"timer_create", __NR_timer_create, EAGAIN, 0, ANY_VALUE},
    {"close_range", __NR_close_range, ENOMEM, 0, ANY_VALUE},
    {"duplicate", __NR_fcntl, EMFILE, 1, F_DUPFD_CLOEXEC},
    {"openat", __NR_openat, ENFILE, 0, ANY_VALUE},
    {"readlink", __NR_readlink, ENOENT, 0, ANY_VALUE},
    {"ipi", __NR_tgkill, EAGAIN, 2, IPI_SIGNAL},
};

static _Atomic uint64_t random_state;

// The high bits of a linear congruential generator. Concurrent callers may get the same number.
static unsigned get_random(unsigned limit) {
    uint64_t state = load_relaxed(&random_state) * 6364136223846793005UL + 1442695040888963407UL;
    store_relaxed(&random_state, state);
    return (unsigned)(state >> 33) % limit;
}

// Returns the errno with which the call must fail, or 0.
static int choose_error(long number, const long *arg) {
    for (struct fault *fault = faults; fault < faults + ARRAY_SIZE(faults); fault++) {
        if (fault->number != number || !fault->period ||
            (fault->value != ANY_VALUE && (unsigned)arg[fault->index] != fault->value) ||
            get_random(fault->period))
            continue;
        fault->count++;
        return fault->error;
    }
    return 0;
}

static long inject_syscall_fault(long number, const long arg[6]) {
    int error = choose_error(number, arg);
    return error ? -error : sys_call_unguarded(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

#define DECLARE_WRAPPER(name) __typeof__(name) __real_##name, __wrap_##name

DECLARE_WRAPPER(pool_alloc);
void *__wrap_pool_alloc(struct pool *pool, size_t size) {
    return choose_error(ALLOCATION, &(long){(long)size}) ? NULL : __real_pool_alloc(pool, size);
}

DECLARE_WRAPPER(heap_alloc);
void *__wrap_heap_alloc(size_t size) {
    return choose_error(ALLOCATION, &(long){(long)size}) ? NULL : __real_heap_alloc(size);
}

// A clone that creates a process is the program's.
DECLARE_WRAPPER(sys_clone);
long __wrap_sys_clone(long number, const long arg[6], void (*start)(void *), void *argument) {
    int error = number == __NR_clone && arg[0] & CLONE_THREAD ? choose_error(CLONE, arg) : 0;
    return error ? -error : __real_sys_clone(number, arg, start, argument);
}

// Allocations always fail at some rate, so that every run has a fault.
__attribute__((constructor)) static void enable_faults(void) {
    const char *seed = getenv("FAULT_INJECTION_SEED");
    if (!seed)
        return;
    random_state = strtoul(seed, NULL, 10) * 0x9e3779b97f4a7c15UL;
    for (struct fault *fault = faults; fault < faults + ARRAY_SIZE(faults); fault++)
        if (!get_random(3) || fault->number == ALLOCATION)
            fault->period = 2U << get_random(3);
    sys_guard = inject_syscall_fault;
}

__attribute__((destructor)) static void report_faults(void) {
    for (const struct fault *fault = faults; fault < faults + ARRAY_SIZE(faults); fault++)
        if (fault->count)
            dprintf(2, "injected %s: %u\n", fault->name, fault->count);
}
