// The switches and counters of core/heuristic.h.
#pragma once

#include "runtime/kthread/m.h"

// A bit for each heuristic that is switched off.
extern uint32_t disabled_heuristics;

static inline bool heuristic_is_enabled(enum heuristic heuristic) {
    return !(disabled_heuristics >> heuristic & 1);
}

// Call when the conditions for a heuristic hold. Returns true, and counts the use, unless it is switched off.
static inline bool heuristic_apply(struct m *self, enum heuristic heuristic) {
    bool is_enabled = heuristic_is_enabled(heuristic);
    self->heuristic_counts[heuristic] += is_enabled;
    return is_enabled;
}
