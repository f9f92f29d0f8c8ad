// Timers, in one pairing heap per P. Arming takes constant time and no memory, and so does cancelling a
// timer that was armed after the earliest one, as most timeouts are.
#pragma once

#include "runtime/base/clock.h"
#include "runtime/base/lock.h"

struct timer {
    struct timer_heap *_Atomic heap; // NULL unless armed
    int64_t deadline;
    struct timer *child, *sibling;
    struct timer *previous; // the previous sibling, or the parent of a first child
};

struct timer_heap {
    struct lock lock;
    _Atomic int64_t earliest; // NO_DEADLINE when empty; readable without the lock
    struct timer *root;
};

void timer_heap_init(struct timer_heap *heap);
void timer_arm(struct timer_heap *heap, struct timer *timer, int64_t deadline);

// The slow path of timer_cancel.
void timer_cancel_armed(struct timer *timer, struct timer_heap *heap);

// Any M may cancel a timer, whether or not it is armed. Expiry clears `heap` last, with a release store, so
// after a NULL here the heap no longer accesses the timer.
static inline void timer_cancel(struct timer *timer) {
    struct timer_heap *heap = load_acquire(&timer->heap);
    if (heap)
        timer_cancel_armed(timer, heap);
}

// Disarms and returns one timer that is due. Requires the heap's lock.
struct timer *timer_pop_due(struct timer_heap *heap, int64_t now);
