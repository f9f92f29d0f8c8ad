// Verifies lock_order.h at run time, and which thread holds a lock. It exists only in a build with
// GORO_CHECKS, where lock.h calls it. Every function is safe in a signal handler.
#pragma once

#include "runtime/base/base.h"
#include "runtime/base/lock_order.h"

struct lock;

// Aborts unless the calling thread may wait for `lock`. `site` describes the caller, for the error message.
void lock_checker_check_order(const struct lock *lock, enum lock_rank rank, const char *site);

// Call the first after acquiring `lock`, and the second before releasing it.
void lock_checker_record_acquire(const struct lock *lock, enum lock_rank rank, const char *site);
void lock_checker_record_release(const struct lock *lock);

bool lock_checker_is_held_by_caller(const struct lock *lock);

// The number of acquisitions of each rank. The library exports it, so a test can find it with dlsym.
extern __attribute__((visibility("default"))) _Atomic uint64_t goro_lock_acquisition_counts[RANK_COUNT];
