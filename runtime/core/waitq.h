// FIFO wait queues, each identified by a key such as an address.
//
// A hash bucket chains the first waiter of each of its keys, and that waiter heads the list of the others, so
// a long queue on one key does not slow another key in the same bucket.
//
// A waker that finds the bucket empty does not lock it:
//   waiter: lock the bucket; full fence; load the condition; store `first`; unlock (release)
//   waker:  store the condition; full fence; load the lock (acquire); load `first`
// If the waker's fence is first, the waiter sees the condition and does not wait. Otherwise the waker sees
// either the lock held or the waiter added. waitq_move holds both locks, so it never hides a waiter.
#pragma once

#include "runtime/base/list.h"
#include "runtime/core/g.h"

struct waiter {
    struct list_node node;
    struct waiter *next_key; // valid in the first waiter of a key
    _Atomic uintptr_t key;
    struct g *g;
    uint32_t bits;
    _Atomic bool queued; // once a waker clears it, the waker never accesses the waiter again
};

struct bucket {
    struct lock lock;
    struct waiter *_Atomic first; // the first waiter of the first key
};

bool waitq_init(void);

// The waker's side of the protocol above. True means that `key` has no waiter to wake; false is inconclusive,
// and costs no fence if the bucket is in use.
bool waitq_is_empty(uintptr_t key);

// For a waker that the waiter's enqueueing happens before. False means that `key` has no waiter.
bool waitq_may_have_waiter(uintptr_t key);

struct bucket *waitq_lock(uintptr_t key);
void waitq_unlock(struct bucket *bucket);

// The two buckets may be the same one.
void waitq_lock_two(const uintptr_t keys[2], struct bucket *buckets[2]);
void waitq_unlock_two(struct bucket *const buckets[2]);

// These require the bucket's lock.
void waitq_add(struct bucket *bucket, struct waiter *waiter, uintptr_t key);
struct waiter *waitq_get_first(struct bucket *bucket, uintptr_t key);
void waitq_move(struct bucket *from, struct waiter *waiter, struct bucket *to, uintptr_t key);
void waitq_release(struct bucket *bucket, struct waiter *waiter, struct g_list *ready);

// Dequeues and unparks up to `max_count` waiters that match any of `bits`, and returns their number.
int waitq_wake(struct bucket *bucket, uintptr_t key, int max_count, uint32_t bits, struct g_list *ready);

// Dequeues the first matching waiter, and returns its G, which the caller must unpark. Returns NULL if there
// is none.
struct g *waitq_release_one(struct bucket *bucket, uintptr_t key, uint32_t bits);

// Dequeues `waiter`, taking its bucket's lock, and queues `replacement` for the same G and key unless that is
// NULL. Returns false, with nothing changed, if a waker has already dequeued `waiter`.
bool waitq_replace(struct waiter *waiter, struct waiter *replacement);

static inline bool waitq_cancel(struct waiter *waiter) {
    return waitq_replace(waiter, NULL);
}
