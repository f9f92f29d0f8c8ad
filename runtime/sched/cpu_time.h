// CPU time per G.
//
// Reading a CPU clock takes a syscall, and even the monotonic clock would double the cost of a short switch.
// So the elapsed time of each batch of turns (turn.h) is charged to the G that ran last: exact for turns of
// more than a few microseconds, and a fair sample of shorter ones. A long interval may include time off the
// CPU, so it is limited by the M's CPU clock. A G that reads its own clock is charged by the CPU clock for
// its next switches.
#pragma once

#include "runtime/kthread/m.h"
#include "runtime/sched/cost_model.h"

// Charges the M's time since the previous call to `g`, or to nobody if that is NULL, and returns the amount.
// Any thread may call it.
int64_t cpu_time_charge(struct m *m, struct g *g, int64_t now, bool is_exact);

// Discards the time since the previous charge, during which `self` slept or ran no G.
static inline void cpu_time_skip(struct m *self, int64_t now) {
    store_relaxed(&self->cpu_time.charged_until, now);
}

// Whether a turn of a G with SWITCH_EXACT_CPU should begin or end with a reading of the M's CPU clock.
static inline bool cpu_time_is_reading_stale(const struct m *self, int64_t now) {
    return now - load_relaxed(&self->cpu_time.read_at) >= cost_get_slice_ns();
}
