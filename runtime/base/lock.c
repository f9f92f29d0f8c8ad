#include "runtime/base/lock.h"

#include <linux/futex.h>
#include <time.h>

enum { SPIN_ROUND_COUNT = 100, MAX_SLEEP_US = 1000, HELD_WITH_SLEEPERS = 0x101 };

// A futex serves as the sleep too, because every seccomp filter that allows threads allows it.
static void wait_on_futex(const void *word, uint32_t expected, long timeout_us) {
    const struct timespec timeout = {.tv_nsec = 1000 * timeout_us};
    SYS(futex, word, FUTEX_WAIT_PRIVATE, expected, &timeout);
}

NOINLINE void backoff(unsigned *round_count) {
    const uint32_t never_woken = 0;
    if (++*round_count <= SPIN_ROUND_COUNT)
        cpu_relax();
    else
        wait_on_futex(&never_woken, 0, MIN(*round_count - SPIN_ROUND_COUNT, MAX_SLEEP_US));
}

COLD void lock_acquire_slow_path(struct lock *lock) {
    for (unsigned round = 0; round < SPIN_ROUND_COUNT; round++) {
        if (!load_relaxed(&lock->is_held) && !atomic_exchange(&lock->is_held, 1))
            return;
        cpu_relax();
    }
    // A thread that has slept leaves `has_sleepers` set, since others may still be sleeping.
    for (lock->has_sleepers = 1; atomic_exchange(&lock->is_held, 1); lock->has_sleepers = 1)
        wait_on_futex(lock, HELD_WITH_SLEEPERS, MAX_SLEEP_US);
}

COLD void lock_wake_sleeper(struct lock *lock) {
    lock->has_sleepers = 0;
    SYS(futex, lock, FUTEX_WAKE_PRIVATE, 1);
}
