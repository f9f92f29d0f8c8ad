// The futex syscall. Futexes in private memory use goro's wait queues, and those in shared mappings the
// kernel's.
#pragma once

#include <linux/futex.h>

#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/memory/shared_ranges.h"

syscall_handler shim_futex;

struct futex {
    uint32_t *word;
    bool is_private; // FUTEX_PRIVATE_FLAG, which is part of the key, as it is in the kernel
};

static inline uintptr_t futex_get_key(struct futex futex) {
    return (uintptr_t)futex.word | !futex.is_private;
}

static inline bool futex_is_in_shared_memory(struct futex futex) {
    return !futex.is_private && shared_ranges_contains((uintptr_t)futex.word);
}

static inline bool futex_uses_kernel_queue(struct futex futex) {
    return kernel_mode_is_active() || futex_is_in_shared_memory(futex);
}

static inline uint32_t *futex_get_waiter_word(const struct waiter *waiter) {
    return (uint32_t *)(load_relaxed(&waiter->key) & ~1UL);
}

// For a thread in a wait on one futex: whether its waiter has been moved to another.
static inline bool futex_was_requeued(struct thread *t) {
    return (long)futex_get_waiter_word(&t->wait.futex) != get_syscall_args(t)[0];
}

static inline bool futex_is_misaligned(struct futex futex) {
    return (uintptr_t)futex.word % sizeof *futex.word;
}

long futex_wake(struct m *self, struct futex futex, int max_count, uint32_t bits);

// The non-private wake-up that the kernel performs at thread exit.
static inline void futex_wake_one(struct m *self, uint32_t *word) {
    futex_wake(self, (struct futex){.word = word}, 1, FUTEX_BITSET_MATCH_ANY);
}

// Queues the thread's `waiter` if the word has the expected value. Returns 0, -EAGAIN or -EFAULT. The
// caller must check for the kernel-thread mode before it parks.
long futex_enqueue(struct thread *t, struct waiter *waiter, struct futex futex, uint32_t expected,
                   uint32_t bits);

// For a wait that g_park_under_lock can complete: takes the thread off its M. Otherwise returns false.
bool futex_try_switch_out(struct thread *t);

// Waits until a wake-up, a signal or the thread's deadline, which the caller has set.
long futex_wait(struct thread *t, struct futex futex, uint32_t expected, uint32_t bits);

// Compares the word of `from` with `*expected` first, unless `expected` is NULL.
long futex_requeue(struct thread *t, struct futex from, struct futex to, int wake_count, int requeue_count,
                   const uint32_t *expected);
