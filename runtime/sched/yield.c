// Letting other Gs run: sched_yield, and deferring a read.
#include "runtime/sched/detach.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/preempt.h"
#include "runtime/sched/schedule.h"
#include "runtime/sched/steal.h"
#include "runtime/sched/turn.h"
#include "runtime/sched/wake.h"

static HOT_PATH bool requeue_g(struct m *self, struct p *p, struct g *g) {
    if (unlikely(!turn_switch_out(self, g)))
        return false;
    self->turn.yield_count++;
    g_note_runnable(g, load_relaxed(&self->turn.clock_ns));
    wake_queue_at_tail(p, g);
    // No fence: an M that is just going idle misses the G at most until the next yield.
    if (unlikely(idle_needs_spinner(p->group)))
        idle_wake_spinner(self, p->group);
    return true;
}

// Gs that only yield are waiting for a thread that is not running. It may be queued elsewhere, or its M may
// be waiting for this CPU. Returns true if the kernel should be asked to yield.
static bool look_for_awaited_thread(struct m *self, struct p *p) {
    struct m_turn *turn = &self->turn;
    bool is_alone = !p || !runq_has_work(&p->runq);
    if (!is_alone &&
        turn->yield_count + 1 < load_relaxed(&p->switch_count) - load_relaxed(&turn->clock_switch_count))
        return false;
    int64_t now = clock_now();
    if (p && is_alone)
        schedule_refill(self, now);
    if (now - turn->kernel_yield_at < policy_get_kernel_yield_interval_ns(is_alone))
        return false;
    turn->kernel_yield_at = now;
    if (p)
        p->preempted_due_at = 0;
    return !p || !steal_once(self, now);
}

// A yield ends the turn of a detached G. Once its turns are short, it goes back to the Ps. Returns true if it
// has left the M for that.
static bool end_detached_turn(struct m *self, struct g *g) {
    turn_end(self, g, false);
    bool is_short = !(g->switch_flags & SWITCH_LONG_TURNS);
    if (is_short && !idle_acquire_p(self) && turn_switch_out(self, g)) {
        detach_release_slot(self);
        wake_remotely(self, g);
        return true;
    }
    turn_begin(self, g, load_relaxed(&self->turn.clock_ns));
    return false;
}

static NOINLINE bool yield_slow_path(struct m *self, struct p *p, struct g *g) {
    if (!p && detach_has_slot(self) && !load_relaxed(&g->locked_m)) {
        if (end_detached_turn(self, g))
            return true;
        p = p_get_current(self);
    }
    if (self->role != M_SHARED || look_for_awaited_thread(self, p)) {
        p_leave(self);
        SYS(sched_yield);
        p = p_enter(self);
    }
    if (p && runq_has_work(&p->runq))
        return requeue_g(self, p, g);
    bool could_run_preempted_g =
        p ? group_is_preempted_queue_ready(self->group)
          : detach_has_slot(self) && shared_queue_get_length(&self->group->preempted);
    return could_run_preempted_g && preempt_g(self, g);
}

bool sched_yield_g(struct g *g) {
    struct m *self = load_relaxed(&g->m);
    struct p *p = p_enter(self);
    bool has_left = likely(self->turn.switches_until_clock && runq_has_work(&p->runq))
                        ? requeue_g(self, p, g)
                        : yield_slow_path(self, p, g);
    p_leave(self);
    return has_left;
}

static bool defer_g(struct m *self, struct p *p, struct g *g) {
    // Gs that take turns on one P do not overlap, which is a loss unless their turns are short.
    if (idle_has_p(p->group) && self->turn.average_turn_ns >= cost_get_short_tail_ns())
        return false;
    int64_t now = load_relaxed(&self->turn.clock_ns);
    if (!runq_has_work(&p->runq) && schedule_poll(self, now) && runq_get_length(&p->runq) > 1)
        idle_wake(self, p->group);
    if (!runq_has_work(&p->runq) || !heuristic_apply(self, HEURISTIC_DEFER_READ))
        return false;
    turn_request_monitoring(p, now);
    if (!turn_switch_out(self, g))
        return false;
    g_note_runnable(g, load_relaxed(&self->turn.clock_ns));
    self->turn.chosen_g = schedule_take_local(p);
    if (runq_has_work(&p->runq)) {
        wake_queue_at_tail(p, g);
    } else {
        struct g *displaced_g = runq_put_next(&p->runq, g);
        ASSERT(!displaced_g);
        wake_note_run_next(self, p);
    }
    return true;
}

NOINLINE bool sched_defer(struct g *g) {
    struct m *self = load_relaxed(&g->m);
    struct p *p = p_enter(self);
    bool has_left = p && defer_g(self, p, g);
    p_leave(self);
    return has_left;
}
