// The library's one mutual exclusion lock. A zeroed lock is free.
//
// A waiter spins briefly, sets `has_sleepers` and sleeps on the lock's futex. Releasing is a plain store and
// a plain load of `has_sleepers`, which the CPU may reorder, so a waiter's sleep also has a timeout.
#pragma once

#include "runtime/base/base.h"
#include "runtime/base/lock_checker.h"

struct lock {
    _Alignas(uint32_t) _Atomic uint8_t is_held;
    _Atomic uint8_t has_sleepers;
    uint16_t padding; // completes the futex word
};

// One round of polling for another thread's progress. `round_count` starts at 0. The first rounds spin, and
// later ones sleep, since the other thread may need this CPU.
void backoff(unsigned *round_count);

void lock_acquire_slow_path(struct lock *lock);
void lock_wake_sleeper(struct lock *lock);

// Every acquisition names the lock's rank in lock_order.h. lock_try_acquire cannot deadlock, so it is exempt
// from the order, but the lock that it takes constrains later acquisitions.
#define lock_acquire(lock, rank) lock_acquire_at(lock, rank, #rank " at " SOURCE_LOCATION)
#define lock_try_acquire(lock, rank) lock_try_acquire_at(lock, rank, #rank " at " SOURCE_LOCATION)

#define ASSERT_LOCK_HELD(lock) DEBUG_ASSERT(lock_checker_is_held_by_caller(lock))

#ifdef GORO_CHECKS
#define CALL_LOCK_CHECKER(call) (call)
#else
#define CALL_LOCK_CHECKER(call) ((void)(0 && ((call), 0)))
#endif

static inline bool lock_try_acquire_at(struct lock *lock, enum lock_rank rank, const char *site) {
    if (atomic_exchange_explicit(&lock->is_held, 1, memory_order_acquire))
        return false;
    CALL_LOCK_CHECKER(lock_checker_record_acquire(lock, rank, site));
    return true;
}

static inline void lock_acquire_at(struct lock *lock, enum lock_rank rank, const char *site) {
    CALL_LOCK_CHECKER(lock_checker_check_order(lock, rank, site));
    if (unlikely(atomic_exchange_explicit(&lock->is_held, 1, memory_order_acquire)))
        lock_acquire_slow_path(lock);
    CALL_LOCK_CHECKER(lock_checker_record_acquire(lock, rank, site));
}

static inline void lock_release(struct lock *lock) {
    CALL_LOCK_CHECKER(lock_checker_record_release(lock));
    store_release(&lock->is_held, 0);
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(load_relaxed(&lock->has_sleepers)))
        lock_wake_sleeper(lock);
}

// For lock-free readers. A false result orders the last holder's stores before the caller's next loads.
static inline bool lock_is_held(const struct lock *lock) {
    return load_acquire(&lock->is_held);
}
