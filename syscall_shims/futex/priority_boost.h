// Priority inheritance for the futexes of futex_pi.c, whose words hold tids that the kernel does not know.
//
// A waiter with a priority to donate stores the tid of the owner's locked M in its own M's `pi_proxy_word`,
// and blocks on that word with FUTEX_LOCK_PI. The kernel then boosts the owner, transitively. When the owner
// releases the futex, it unlocks each proxy word that holds its tid, and the remaining waiters repeat this
// with the new owner. A proxy word is set only under the bucket lock of the futex.
#pragma once

#include "syscall_shims/futex/futex.h"

// Records the priority of the running thread, which is about to wait.
void priority_boost_prepare_wait(struct thread *t);

// Returns the first of the waiters with the highest priority, or NULL. The caller holds the lock of `bucket`.
struct waiter *priority_boost_get_top_waiter(struct bucket *bucket, uintptr_t key);

// Whether the thread has a real-time priority, of its own or possibly inherited.
bool priority_boost_can_donate(const struct thread *t);

// Blocks a queued waiter until the owner changes, a signal arrives or its deadline passes. Returns false if
// the owner cannot be boosted.
bool priority_boost_wait(struct thread *t);

// Ends the donations to `self` after it has released the futex `key`. `successor` is the M on which the new
// owner waited, or NULL.
void priority_boost_release(struct m *self, uintptr_t key, struct m *successor);
