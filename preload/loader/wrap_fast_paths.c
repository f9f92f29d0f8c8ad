// Wrappers that call the syscall entry directly, which is faster than going through libc.
#include <errno.h>
#include <linux/futex.h>

#include "preload/entry/syscall_entry.h"
#include "preload/loader/real_functions.h"
#include "syscall_shims/futex/direct_wait.h"

static COLD int fail_with(int error) {
    errno = error;
    return -1;
}

// A function call preserves no vector registers, so the context switch need not save them.
EXPORT int sched_yield(void) {
    return entry_allows_direct_calls() ? entry_sched_yield() : REAL(sched_yield)();
}

// For a CPU clock the vDSO makes a syscall, which would trap every time because the vDSO is never patched.
EXPORT int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    bool is_cpu_clock =
        clock_id < 0 || clock_id == CLOCK_PROCESS_CPUTIME_ID || clock_id == CLOCK_THREAD_CPUTIME_ID;
    if (likely(!is_cpu_clock) || !entry_current_thread)
        return REAL(clock_gettime)(clock_id, tp);
    long error = entry_make_syscall(__NR_clock_gettime, (const long[6]){clock_id, (long)tp});
    return error ? fail_with((int)-error) : 0;
}

// glibc's sem_t. Processes with different versions of glibc share it, so the layout is stable.
struct semaphore {
    _Atomic uint64_t data; // the value, and in the upper half the number of waiters
    int is_shared;
};

// Decrements the value unless it is 0, and then also subtracts `waiters`.
static bool try_decrement(struct semaphore *semaphore, uint64_t waiters) {
    for (uint64_t data = load_relaxed(&semaphore->data); (uint32_t)data;)
        if (compare_swap(&semaphore->data, &data, data - waiters - 1))
            return true;
    return false;
}

static NOINLINE int wait_for_semaphore_in_libc(sem_t *sem) {
    return REAL(sem_wait)(sem);
}

// Follows glibc's protocol, so that its functions work on the same semaphore.
EXPORT int sem_wait(sem_t *sem) {
    const uint64_t one_waiter = 1UL << 32;
    struct semaphore *semaphore = (struct semaphore *)sem;
    while (entry_allows_direct_calls() && direct_wait_is_allowed() && likely(!semaphore->is_shared)) {
        if (try_decrement(semaphore, 0))
            return 0;
        semaphore->data += one_waiter;
        long result = entry_make_syscall(__NR_futex, (const long[6]){(long)semaphore, FUTEX_WAIT_PRIVATE});
        if (likely(result != -EINTR && try_decrement(semaphore, one_waiter)))
            return 0;
        semaphore->data -= one_waiter;
        if (result == -EINTR)
            return fail_with(EINTR);
    }
    return wait_for_semaphore_in_libc(sem);
}
