// Queues of runnable Gs.
#pragma once

#include "runtime/core/g.h"

// An unbounded FIFO queue that any M may use.
struct shared_queue {
    struct lock lock;
    _Atomic uint32_t count; // readable without the lock
    struct g_list gs;
} CACHE_ALIGNED;

// `rank` is RANK_GLOBAL_QUEUE, or RANK_INBOX for a queue that belongs to one P.
void shared_queue_put(struct shared_queue *queue, enum lock_rank rank, struct g *g);
void shared_queue_put_all(struct shared_queue *queue, enum lock_rank rank, struct g_list *gs);
struct g_list shared_queue_take(struct shared_queue *queue, enum lock_rank rank, uint32_t max_count);

static inline uint32_t shared_queue_get_length(const struct shared_queue *queue) {
    return load_relaxed(&queue->count);
}

enum { RING_SLOT_COUNT = 256 };

enum ring_index {
    RING_PRIORITY, // Gs that have had less than their fair share
    RING_NORMAL,
    RING_COUNT,
};

// A P's queue: a run-next slot and two rings.
//
// Only the owner adds to a ring: it writes a slot and then releases `tail`. The owner and thieves take: they
// read slots and then swap `head` forward. A taker whose swap fails discards what it read, which the owner
// may have been overwriting.
//
// The G in `next` is still parked, and belongs to whoever unparks it: the owner, a thief or any waker. So the
// slot needs no atomic swap, and its value may be stale.
struct runq {
    struct g *_Atomic next;
    // Thieves poll this cache line, which Gs that only wake each other through `next` never write.
    struct ring_indexes {
        _Atomic uint32_t head, tail;
    } rings[RING_COUNT] CACHE_ALIGNED;
    struct g *_Atomic slots[RING_COUNT][RING_SLOT_COUNT] CACHE_ALIGNED;
};

// For the owner. A full priority ring overflows to the normal one, and that moves its older half to
// `overflow`.
void runq_put(struct runq *queue, enum ring_index ring, struct g *g, struct shared_queue *overflow);

// For the owner or a thief.
struct g *runq_take(struct runq *queue, enum ring_index ring);

// For the owner.
static inline struct g *runq_take_next(struct runq *queue) {
    struct g *g = load_relaxed(&queue->next);
    if (!g)
        return NULL;
    store_relaxed(&queue->next, NULL);
    return g_unpark(g) ? g : NULL;
}

// For the owner, with a G that it has not unparked. Returns the displaced G, which the caller must queue.
__attribute__((warn_unused_result)) static inline struct g *runq_put_next_parked(struct runq *queue,
                                                                                 struct g *g) {
    struct g *displaced = runq_take_next(queue);
    store_relaxed(&g->is_next, true);
    store_release(&queue->next, g);
    return displaced;
}

// The same, with a G that the caller has the right to queue.
__attribute__((warn_unused_result)) static inline struct g *runq_put_next(struct runq *queue, struct g *g) {
    store_relaxed(&g->is_next, true);
    store_release(&g->permit, PERMIT_PARKED);
    return runq_put_next_parked(queue, g);
}

static inline struct g *runq_steal_next(struct runq *victim) {
    struct g *g = atomic_exchange(&victim->next, NULL);
    return g && g_unpark(g) ? g : NULL;
}

// Moves half of the victim's ring, but at most `max_count` Gs, to the same ring of `own`, which must be
// at most half full. Returns the number moved.
uint32_t runq_steal(struct runq *own, struct runq *victim, enum ring_index ring, uint32_t max_count);

static inline uint32_t runq_get_ring_length(const struct runq *queue, enum ring_index ring) {
    uint32_t head = load_acquire(&queue->rings[ring].head);
    return load_acquire(&queue->rings[ring].tail) - head;
}

// The number of Gs in both rings.
static inline uint32_t runq_get_length(const struct runq *queue) {
    return runq_get_ring_length(queue, RING_PRIORITY) + runq_get_ring_length(queue, RING_NORMAL);
}

static inline bool runq_has_work(const struct runq *queue) {
    return load_relaxed(&queue->next) || runq_get_length(queue);
}

// For the owner to prefetch by: the result may be NULL, or a G that has been stolen.
static inline const struct g *runq_peek(const struct runq *queue, enum ring_index ring, uint32_t index) {
    return load_relaxed(
        &queue->slots[ring][(load_relaxed(&queue->rings[ring].head) + index) % RING_SLOT_COUNT]);
}
