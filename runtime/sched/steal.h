// Taking Gs from other Ps. `self` has a P, except where noted.
#pragma once

#include "runtime/sched/p.h"

// Looks at every other P once, and moves Gs to its own. Returns true if it found any.
bool steal_once(struct m *self, int64_t now);

// The same, repeatedly for as long as spinning pays. The M may be left marked as spinning.
bool steal_with_spinning(struct m *self, int64_t now);

// Returns the G in the run-next slot of a P whose M has stopped switching, or NULL. `thief` is the P of
// `self`, or NULL.
struct g *steal_stalled_run_next(struct m *self, struct p *thief);

// Call when the P runs out of work, to measure how long the Gs of its latest steal kept it busy.
void steal_measure_turns(struct p *p, int64_t now);

// Whether recently stolen Gs were too short to be worth moving. Such a P steals only a sample, as the
// watcher.
bool steal_is_backing_off(const struct p *p);

// For a P that has work of its own. Evens out its queue with that of one random P.
void steal_to_balance(struct m *self, int64_t now);
