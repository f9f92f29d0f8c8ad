// Turns: measuring them, and switching Gs in and out. All of these run between p_enter and p_leave.
//
// The clock is read once per batch of turns, and the batch size keeps that to about 2% of the time. The last
// switch of a batch takes the slow path, which updates the G's history and looks at timers, shared queues and
// descriptors. While `switches_until_clock` is not 0, the M has a P, sysmon monitors that P, and the running
// G has no switch_flags: the fast paths test nothing else.
#pragma once

#include "runtime/sched/p.h"
#include "runtime/sched/trace.h"

// Ends the batch with the turn of `g`, which is still running. `is_preempted` says that it has not chosen to
// wait. Returns the CPU time of the batch.
int64_t turn_end(struct m *self, struct g *g, bool is_preempted);

// Returns the current time, for an M that is between two Gs. Ends the batch if turn_end has not.
int64_t turn_read_clock(struct m *self);

// Returns the start of the current batch, or the current time if the M is in none.
static inline int64_t turn_get_recent_time(const struct m *self) {
    return self->turn.switches_until_clock ? load_relaxed(&self->turn.clock_ns) : clock_now();
}

// Starts a batch with a turn of `g` at `now`.
void turn_begin(struct m *self, struct g *g, int64_t now);

// Makes sysmon scan the P of `self` for as long as it runs.
void turn_request_monitoring(struct p *p, int64_t now);

// Gives the G memory for its extended registers. Returns false if there is none.
bool turn_attach_extended_area(struct g *g);

// Saves the registers of the running G and takes it off `self`. Returns false, with the G still running, if
// there is no memory for them.
static inline bool turn_switch_out(struct m *self, struct g *g) {
    if (unlikely(context_needs_extended_area(&g->context)) && !turn_attach_extended_area(g))
        return false;
    if (unlikely(!self->turn.switches_until_clock) && !self->turn.is_clock_current)
        turn_end(self, g, false);
    context_save(&g->context, &self->loaded);
    store_relaxed(&g->m, NULL);
    trace(self, TRACE_G_STOP, g, 0);
    return true;
}

static inline void turn_switch_in(struct m *self, struct g *g) {
    store_relaxed(&self->g, g);
    store_relaxed(&g->m, self);
    store_relaxed(&g->is_next, false);
    g_note_switch_in(g, load_relaxed(&self->turn.clock_ns));
    context_prefetch(&g->context);
    context_load(&g->context, &self->loaded);
    trace(self, TRACE_G_RUN, g, 0);
}

// turn_switch_in, for the slow paths, which see any switch_flags.
void turn_switch_in_slow_path(struct m *self, struct g *g);
