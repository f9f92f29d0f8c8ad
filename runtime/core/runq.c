#include "runtime/core/runq.h"

#include "runtime/base/chaos.h"

NOINLINE void shared_queue_put_all(struct shared_queue *queue, enum lock_rank rank, struct g_list *gs) {
    if (!gs->head)
        return;
    lock_acquire(&queue->lock, rank);
    *(queue->gs.head ? &queue->gs.tail->link : &queue->gs.head) = gs->head;
    queue->gs.tail = gs->tail;
    queue->gs.count += gs->count;
    store_relaxed(&queue->count, queue->gs.count);
    lock_release(&queue->lock);
    *gs = (struct g_list){0};
}

void shared_queue_put(struct shared_queue *queue, enum lock_rank rank, struct g *g) {
    struct g_list list = {0};
    g_list_push(&list, g);
    shared_queue_put_all(queue, rank, &list);
}

NOINLINE struct g_list shared_queue_take(struct shared_queue *queue, enum lock_rank rank,
                                         uint32_t max_count) {
    struct g_list taken = {0};
    if (!shared_queue_get_length(queue))
        return taken;
    lock_acquire(&queue->lock, rank);
    while (taken.count < max_count && queue->gs.head)
        g_list_push(&taken, g_list_pop(&queue->gs));
    store_relaxed(&queue->count, queue->gs.count);
    lock_release(&queue->lock);
    return taken;
}

static struct g *_Atomic *get_slot(struct runq *queue, enum ring_index ring, uint32_t position) {
    return &queue->slots[ring][position % RING_SLOT_COUNT];
}

// If the swap fails, a thief has freed some slots.
static NOINLINE void spill_half(struct runq *queue, uint32_t head, struct shared_queue *overflow) {
    if (!compare_swap(&queue->rings[RING_NORMAL].head, &head, head + RING_SLOT_COUNT / 2))
        return;
    struct g_list spilled = {0};
    for (uint32_t i = 0; i < RING_SLOT_COUNT / 2; i++)
        g_list_push(&spilled, load_relaxed(get_slot(queue, RING_NORMAL, head + i)));
    shared_queue_put_all(overflow, RANK_GLOBAL_QUEUE, &spilled);
}

void runq_put(struct runq *queue, enum ring_index ring, struct g *g, struct shared_queue *overflow) {
    if (ring == RING_PRIORITY && unlikely(runq_get_ring_length(queue, ring) == RING_SLOT_COUNT))
        ring = RING_NORMAL;
    uint32_t head = load_acquire(&queue->rings[ring].head);
    uint32_t tail = load_relaxed(&queue->rings[ring].tail);
    if (unlikely(tail - head == RING_SLOT_COUNT))
        spill_half(queue, head, overflow);
    store_relaxed(get_slot(queue, ring, tail), g);
    store_release(&queue->rings[ring].tail, tail + 1);
}

struct g *runq_take(struct runq *queue, enum ring_index ring) {
    struct ring_indexes *indexes = &queue->rings[ring];
    uint32_t head = load_acquire(&indexes->head);
    while (head != load_acquire(&indexes->tail)) {
        struct g *g = load_relaxed(get_slot(queue, ring, head));
        if (compare_swap(&indexes->head, &head, head + 1))
            return g;
    }
    return NULL;
}

uint32_t runq_steal(struct runq *own, struct runq *victim, enum ring_index ring, uint32_t max_count) {
    DEBUG_ASSERT(runq_get_ring_length(own, ring) <= RING_SLOT_COUNT / 2);
    uint32_t own_tail = load_relaxed(&own->rings[ring].tail);
    for (;;) {
        uint32_t head = load_acquire(&victim->rings[ring].head);
        uint32_t length = load_acquire(&victim->rings[ring].tail) - head;
        if (!length)
            return 0;
        if (length > RING_SLOT_COUNT) // `head` is stale
            continue;
        uint32_t count = MIN(length - length / 2, max_count);
        for (uint32_t i = 0; i < count; i++)
            store_relaxed(get_slot(own, ring, own_tail + i), load_relaxed(get_slot(victim, ring, head + i)));
        chaos_inject_delay();
        if (compare_swap(&victim->rings[ring].head, &head, head + count)) {
            store_release(&own->rings[ring].tail, own_tail + count);
            return count;
        }
    }
}
