#include "runtime/core/timer.h"

void timer_heap_init(struct timer_heap *heap) {
    *heap = (struct timer_heap){.earliest = NO_DEADLINE};
}

// Melds two trees. The caller sets the `sibling` and `previous` links of the resulting root.
static struct timer *meld(struct timer *a, struct timer *b) {
    if (!a || !b)
        return a ? a : b;
    struct timer *parent = b->deadline < a->deadline ? b : a;
    struct timer *child = parent == a ? b : a;
    child->previous = parent;
    child->sibling = parent->child;
    if (child->sibling)
        child->sibling->previous = child;
    parent->child = child;
    return parent;
}

static struct timer *meld_siblings(struct timer *first) {
    struct timer *pairs = NULL;
    while (first) {
        struct timer *second = first->sibling;
        struct timer *rest = second ? second->sibling : NULL;
        struct timer *pair = meld(first, second);
        pair->sibling = pairs;
        pairs = pair;
        first = rest;
    }
    struct timer *root = NULL;
    while (pairs) {
        struct timer *rest = pairs->sibling;
        root = meld(root, pairs);
        pairs = rest;
    }
    return root;
}

static void set_root(struct timer_heap *heap, struct timer *root) {
    heap->root = root;
    store_relaxed(&heap->earliest, root ? root->deadline : NO_DEADLINE);
}

static void remove_timer(struct timer_heap *heap, struct timer *timer) {
    ASSERT_LOCK_HELD(&heap->lock);
    DEBUG_ASSERT(timer->heap == heap);
    struct timer *others = NULL;
    if (timer != heap->root) {
        others = heap->root;
        *(timer->previous->child == timer ? &timer->previous->child : &timer->previous->sibling) =
            timer->sibling;
        if (timer->sibling)
            timer->sibling->previous = timer->previous;
    }
    set_root(heap, meld(others, meld_siblings(timer->child)));
    store_release(&timer->heap, NULL);
}

NOINLINE void timer_arm(struct timer_heap *heap, struct timer *timer, int64_t deadline) {
    DEBUG_ASSERT(!timer->heap);
    timer->deadline = deadline;
    timer->child = NULL;
    lock_acquire(&heap->lock, RANK_TIMER_HEAP);
    store_relaxed(&timer->heap, heap);
    set_root(heap, meld(heap->root, timer));
    lock_release(&heap->lock);
}

NOINLINE void timer_cancel_armed(struct timer *timer, struct timer_heap *heap) {
    lock_acquire(&heap->lock, RANK_TIMER_HEAP);
    if (load_relaxed(&timer->heap))
        remove_timer(heap, timer);
    lock_release(&heap->lock);
}

struct timer *timer_pop_due(struct timer_heap *heap, int64_t now) {
    ASSERT_LOCK_HELD(&heap->lock);
    struct timer *timer = heap->root;
    if (!timer || timer->deadline > now)
        return NULL;
    remove_timer(heap, timer);
    return timer;
}
