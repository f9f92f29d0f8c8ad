// Ms that sleep until one particular G is runnable, as a native thread does: the M of a locked G, and a
// detached M that is reserved for a G with long turns. Such a G is never queued. Its waker wakes the M
// directly, and the M waits for the G's deadline itself.
#pragma once

#include "runtime/sched/p.h"

// These two are for a G that the caller has unparked.
static inline bool dedicated_m_is_reserved(const struct g *g) {
    return g->switch_flags & SWITCH_LONG_TURNS && g->reserved_m;
}

static inline bool dedicated_m_is_set(const struct g *g) {
    return load_relaxed(&g->locked_m) || dedicated_m_is_reserved(g);
}

// Gives a G that the caller has unparked to its M. Returns false if it has none.
bool dedicated_m_wake(struct g *g);

// The same for Gs of the caller's group that have reserved Ms. The first M to wake may preempt the caller in
// the kernel, so each helps to wake the rest.
void dedicated_m_wake_all(struct group *group, struct g_list *gs);

// For a G that is about to park, after its switch-out. Returns true if `self` will wait for it and for
// `deadline`.
bool dedicated_m_prepare_wait(struct m *self, struct g *g, int64_t deadline);

// Undoes that, for a G that has not parked after all.
void dedicated_m_cancel_wait(struct m *self, struct g *g);

// Sleeps until the M's G is runnable, and returns it.
struct g *dedicated_m_wait(struct m *self);
