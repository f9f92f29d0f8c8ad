#include "runtime/core/waitq.h"

#include "runtime/base/allocator.h"

enum { BUCKET_BITS = 16 };
_Static_assert(sizeof(struct bucket) == 16, "a bucket must not cross a cache line");

static PER_PROCESS struct bucket *table;

bool waitq_init(void) {
    table = pages_map(sizeof *table << BUCKET_BITS);
    return table;
}

// Keys in one page map to adjacent buckets, so the table causes no more cache and TLB misses than the keys.
static struct bucket *get_bucket(uintptr_t key) {
    uint64_t page = key / PAGE_BYTES * 0x9e3779b97f4a7c15UL >> (64 - BUCKET_BITS);
    return &table[(page + key % PAGE_BYTES / sizeof *table) % (1U << BUCKET_BITS)];
}

static bool is_empty_and_unlocked(const struct bucket *bucket) {
    return !lock_is_held(&bucket->lock) && !load_relaxed(&bucket->first);
}

bool waitq_is_empty(uintptr_t key) {
    const struct bucket *bucket = get_bucket(key);
    if (!is_empty_and_unlocked(bucket))
        return false;
    full_fence();
    return is_empty_and_unlocked(bucket);
}

bool waitq_may_have_waiter(uintptr_t key) {
    return load_relaxed(&get_bucket(key)->first);
}

static void lock_bucket(struct bucket *bucket) {
    lock_acquire(&bucket->lock, RANK_WAITQ_BUCKET);
    fence_after_swap();
}

struct bucket *waitq_lock(uintptr_t key) {
    struct bucket *bucket = get_bucket(key);
    lock_bucket(bucket);
    return bucket;
}

void waitq_unlock(struct bucket *bucket) {
    lock_release(&bucket->lock);
}

void waitq_lock_two(const uintptr_t keys[2], struct bucket *buckets[2]) {
    buckets[0] = get_bucket(keys[0]);
    buckets[1] = get_bucket(keys[1]);
    lock_bucket(MIN(buckets[0], buckets[1]));
    if (buckets[0] != buckets[1])
        lock_bucket(MAX(buckets[0], buckets[1]));
}

void waitq_unlock_two(struct bucket *const buckets[2]) {
    waitq_unlock(buckets[0]);
    if (buckets[0] != buckets[1])
        waitq_unlock(buckets[1]);
}

// Returns the first waiter of `key`, or NULL. Sets `*predecessor` to its predecessor in the chain, or to
// NULL.
static struct waiter *find_first_waiter(const struct bucket *bucket, uintptr_t key,
                                        struct waiter **predecessor) {
    ASSERT_LOCK_HELD(&bucket->lock);
    DEBUG_ASSERT(bucket == get_bucket(key));
    struct waiter *first = load_relaxed(&bucket->first);
    for (*predecessor = NULL; first && load_relaxed(&first->key) != key; first = first->next_key)
        *predecessor = first;
    return first;
}

static void link_into_chain(struct bucket *bucket, struct waiter *predecessor, struct waiter *first) {
    if (predecessor)
        predecessor->next_key = first;
    else
        store_relaxed(&bucket->first, first);
}

struct waiter *waitq_get_first(struct bucket *bucket, uintptr_t key) {
    struct waiter *predecessor;
    return find_first_waiter(bucket, key, &predecessor);
}

void waitq_add(struct bucket *bucket, struct waiter *waiter, uintptr_t key) {
    struct waiter *predecessor;
    struct waiter *first = find_first_waiter(bucket, key, &predecessor);
    struct list_node *queue = first ? &first->node : NULL;
    store_relaxed(&waiter->key, key);
    store_relaxed(&waiter->queued, true);
    list_append(&queue, &waiter->node);
    if (!first) {
        waiter->next_key = NULL;
        link_into_chain(bucket, predecessor, waiter);
    }
}

static void unlink_waiter(struct bucket *bucket, struct waiter *waiter) {
    DEBUG_ASSERT(waiter->queued);
    struct waiter *predecessor;
    struct waiter *first = find_first_waiter(bucket, load_relaxed(&waiter->key), &predecessor);
    struct list_node *queue = &first->node;
    list_remove(&queue, &waiter->node);
    if (waiter != first)
        return;
    struct waiter *successor = first->next_key;
    if (queue) {
        successor = container_of(queue, struct waiter, node);
        successor->next_key = first->next_key;
    }
    link_into_chain(bucket, predecessor, successor);
}

void waitq_move(struct bucket *from, struct waiter *waiter, struct bucket *to, uintptr_t key) {
    unlink_waiter(from, waiter);
    waitq_add(to, waiter, key);
}

static struct g *dequeue_waiter(struct bucket *bucket, struct waiter *waiter) {
    struct g *g = waiter->g;
    unlink_waiter(bucket, waiter);
    store_release(&waiter->queued, false);
    return g;
}

void waitq_release(struct bucket *bucket, struct waiter *waiter, struct g_list *ready) {
    g_unpark_into(dequeue_waiter(bucket, waiter), ready);
}

struct g *waitq_release_one(struct bucket *bucket, uintptr_t key, uint32_t bits) {
    struct waiter *first = waitq_get_first(bucket, key);
    struct waiter *waiter = first;
    while (waiter && unlikely(!(waiter->bits & bits)))
        waiter =
            waiter->node.next == &first->node ? NULL : container_of(waiter->node.next, struct waiter, node);
    return waiter ? dequeue_waiter(bucket, waiter) : NULL;
}

int waitq_wake(struct bucket *bucket, uintptr_t key, int max_count, uint32_t bits, struct g_list *ready) {
    struct waiter *waiter = waitq_get_first(bucket, key);
    if (!waiter)
        return 0;
    const struct list_node *last = waiter->node.previous;
    for (int woken_count = 0;;) {
        struct waiter *next = container_of(waiter->node.next, struct waiter, node);
        bool was_last = &waiter->node == last;
        if (waiter->bits & bits) {
            waitq_release(bucket, waiter, ready);
            if (++woken_count >= max_count)
                return woken_count;
        }
        if (was_last)
            return woken_count;
        waiter = next;
    }
}

bool waitq_replace(struct waiter *waiter, struct waiter *replacement) {
    while (load_acquire(&waiter->queued)) {
        uintptr_t key = load_relaxed(&waiter->key);
        struct bucket *bucket = waitq_lock(key);
        bool is_still_queued = load_relaxed(&waiter->queued) && load_relaxed(&waiter->key) == key;
        if (is_still_queued && replacement) {
            replacement->g = waiter->g;
            replacement->bits = waiter->bits;
            waitq_add(bucket, replacement, key);
        }
        if (is_still_queued) {
            unlink_waiter(bucket, waiter);
            store_relaxed(&waiter->queued, false);
        }
        waitq_unlock(bucket);
        if (is_still_queued)
            return true;
    }
    return false;
}
