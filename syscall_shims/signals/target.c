#include "syscall_shims/signals/target.h"

#include "syscall_shims/signals/actions.h"

enum { MAX_TRACKED_THREADS = 16, MAX_BUSY_SCAN_LENGTH = 256 };

PER_PROCESS _Atomic uint64_t signal_tracked_set;

static PER_PROCESS_WRITTEN struct {
    struct lock lock; // also serializes writes to signal_tracked_set
    uint32_t count;
    struct thread *_Atomic threads[MAX_TRACKED_THREADS];
} tracked;

static PER_PROCESS_WRITTEN struct thread *_Atomic last_targets[SIGNAL_COUNT];

static bool is_tracked(const struct thread *t) {
    for (size_t i = 0; i < MAX_TRACKED_THREADS; i++)
        if (tracked.threads[i] == t)
            return true;
    return false;
}

NOINLINE void signal_add_tracked_target(struct thread *t) {
    if (is_tracked(t))
        return;
    lock_acquire(&tracked.lock, RANK_SIGNAL_TARGETS);
    if (tracked.count < MAX_TRACKED_THREADS) {
        tracked.threads[tracked.count++] = t;
    } else {
        signal_tracked_set = 0;
        while (tracked.count)
            tracked.threads[--tracked.count] = NULL;
    }
    lock_release(&tracked.lock);
}

static struct thread *search_tracked_threads(uint64_t bit) {
    ASSERT_LOCK_HELD(&tracked.lock);
    for (uint32_t i = 0; i < tracked.count; i++)
        if (thread_accepts_signal(tracked.threads[i], bit))
            return tracked.threads[i];
    return NULL;
}

static struct thread *search_all_threads(uint64_t bit) {
    ASSERT_LOCK_HELD(&tracked.lock);
    signal_tracked_set |= bit;
    struct thread *t = thread_get_next(NULL);
    while (t && !thread_accepts_signal(t, bit))
        t = thread_get_next(t);
    if (t)
        signal_tracked_set &= ~bit;
    return t;
}

struct thread *signal_select_target(int signal) {
    uint64_t bit = SIGNAL_BIT(signal);
    if (thread_accepts_signal(threads.main, bit))
        return threads.main;
    struct thread *t = last_targets[signal - 1];
    if (thread_accepts_signal(t, bit))
        return t;
    lock_acquire(&tracked.lock, RANK_SIGNAL_TARGETS);
    t = signal_tracked_set & bit ? search_tracked_threads(bit) : search_all_threads(bit);
    lock_release(&tracked.lock);
    if (t)
        last_targets[signal - 1] = t;
    return t;
}

static bool is_busy_target(const struct thread *t, uint64_t bit) {
    return thread_accepts_signal(t, bit) && !t->resume && !g_is_waiting(&t->g);
}

struct thread *signal_select_busy_target(int signal) {
    uint64_t bit = SIGNAL_BIT(signal);
    for (const struct m *m = m_get_next(NULL); m; m = m_get_next(m)) {
        struct thread *t = thread_from_g(m_get_g(m));
        if (!m_is_in_syscall(m) && is_busy_target(t, bit))
            return t;
    }
    // No M is running such a thread, but one may have just been preempted.
    struct thread *t = thread_get_next(NULL);
    for (unsigned i = 0; t && i < MAX_BUSY_SCAN_LENGTH; i++, t = thread_get_next(t))
        if (is_busy_target(t, bit) && !t->g.m)
            return t;
    return NULL;
}
