// Handing a P to a spare M that is awake takes a few cache misses instead of a wake-up. So an M that keeps
// receiving a hand-off soon after it becomes spare spins for that long, if a CPU is free.
#pragma once

#include "runtime/sched/p.h"

// Call when `self` becomes spare, and when it stops being one. `p` is the P that it was assigned, or NULL.
void spare_spin_begin_wait(struct m *self);
void spare_spin_end_wait(struct m *self, const struct p *p);

// Returns at m_wake, at `deadline`, or when spinning no longer pays, which is usually at once.
void spare_spin(struct m *self, int64_t deadline);
