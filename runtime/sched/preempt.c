#include "runtime/sched/preempt.h"

#include "runtime/sched/detach.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/locked_m.h"
#include "runtime/sched/schedule.h"
#include "runtime/sched/sysmon_alarm.h"
#include "runtime/sched/turn.h"
#include "runtime/sched/wake.h"

void preempt_queue_g(struct m *self, struct g *g) {
    struct group *group = self->group;
    g_note_runnable(g, load_relaxed(&self->turn.clock_ns));
    shared_queue_put(&group->preempted, RANK_GLOBAL_QUEUE, g);
    sysmon_request_scan(load_relaxed(&self->turn.clock_ns) + LONG_SLICE_NS);
    if (group_is_preempted_queue_ready(group))
        idle_wake(self, group);
}

// Returns true if the G may go on running, on the P or detached from it.
static bool keeps_p_busy(struct m *self, struct p *p, const struct g *g, int64_t now) {
    if (p->index >= group_get_p_count(p->group))
        return false;
    schedule_refill(self, now);
    if (g->switch_flags & SWITCH_LONG_TURNS && group_detaches_long_gs(p->group)) {
        enum detach_result result = detach_from_p(self);
        if (result != DETACH_NO_M)
            return result == DETACH_DONE;
    }
    if (!p_has_work(p))
        schedule_poll(self, now);
    return !p_has_work(p);
}

bool preempt_g(struct m *self, struct g *g) {
    struct group *group = self->group;
    struct p *p = p_get_current(self);
    int64_t service_ns = turn_end(self, g, true);
    int64_t now = load_relaxed(&self->turn.clock_ns);
    bool keeps_running = p ? keeps_p_busy(self, p, g, now)
                           : group_detaches_long_gs(group) && !shared_queue_get_length(&group->preempted);
    if (keeps_running || !turn_switch_out(self, g)) {
        turn_begin(self, g, now);
        return false;
    }
    group_get_nearest_p(group, self)->preemption_count++;
    trace(self, TRACE_PREEMPT, g, 0);
    if (p) {
        uint32_t short_count = runq_get_length(&p->runq) + !!load_relaxed(&p->runq.next);
        uint32_t long_count = shared_queue_get_length(&group->preempted) + 1;
        p->preempted_due_at =
            now + !!short_count +
            policy_get_preempted_delay(service_ns, short_count, long_count, group_get_p_count(group));
    }
    preempt_queue_g(self, g);
    return true;
}

// The first M passes its P on, so that the G's syscall restarts on another M. Any other M is being asked to
// run other Gs for a while, because no new M can be started.
static COLD bool vacate_m(struct m *self, struct g *g) {
    bool is_first = self == m_table.first;
    if (!turn_switch_out(self, g)) {
        if (is_first)
            group_table.first_m_use = FIRST_M_NEEDED;
        return false;
    }
    if (is_first && group_table.first_m_use == FIRST_M_SHARED)
        group_table.first_m_use = FIRST_M_RESERVED;
    struct p *p = p_get_current(self);
    if (!p && self->call.must_vacate) {
        // There may be fewer Ms than Ps with work, so each M serves the Ps in turn.
        uint32_t index = group_get_nearest_p(self->group, self)->index + 1;
        self->ownership.last_p = self->group->ps[index % group_get_p_count(self->group)];
        p = idle_acquire_p(self);
    }
    if (!p) {
        detach_release_slot(self);
        wake_remotely(self, g);
        self->turn.has_vacated = is_first;
        return true;
    }
    self->turn.switches_until_clock = 0; // the slow path also serves the P's inbox and timers
    wake_queue_at_tail(p, g);
    if (is_first && !self->call.must_vacate && !idle_handoff_p(self, p_release(self), false)) {
        p_acquire(self, p);
        group_table.first_m_use = FIRST_M_NEEDED;
    }
    self->turn.has_vacated = !p_get_current(self);
    return true;
}

// Returns false if the G must be queued, since its M has neither a P nor a detach slot and can get none.
static bool acquire_right_to_run(struct m *self, struct g *g) {
    if (p_get_current(self))
        return true;
    if (detach_acquire_slot(self))
        return true;
    if (!idle_acquire_p(self))
        return false;
    turn_end(self, g, true);
    turn_begin(self, g, load_relaxed(&self->turn.clock_ns));
    return true;
}

// No P is woken for `g`, because that M could preempt this one in the kernel and run `g` first after all. It
// waits for one short turn, and sysmon's scan bounds that.
static bool defer_to_woken_g(struct m *self, struct g *g) {
    struct p *p = p_get_current(self);
    if (!p || !load_relaxed(&p->runq.next))
        return false;
    turn_end(self, g, true);
    if (!turn_switch_out(self, g)) {
        turn_begin(self, g, load_relaxed(&self->turn.clock_ns));
        return false;
    }
    self->turn.chosen_g = runq_take_next(&p->runq);
    g_note_runnable(g, load_relaxed(&self->turn.clock_ns));
    runq_put(&p->runq, RING_PRIORITY, g, &p->group->global);
    return true;
}

static bool handle_pending_work(struct m *self, struct g *g, uint32_t pending_work) {
    if (pending_work & PENDING_VACATE_M && !g->locked_m && !self->dedicated.locked_g && vacate_m(self, g))
        return true;
    if (g->locked_m == self && locked_m_enter(self, g))
        return false;
    if (!g->locked_m && !self->dedicated.locked_g && group_get_for_g(g) == self->group &&
        acquire_right_to_run(self, g))
        return (pending_work & PENDING_DEFER && defer_to_woken_g(self, g)) ||
               (pending_work & PENDING_PREEMPT && preempt_g(self, g));
    self->turn.switches_until_clock = 0;
    if (!turn_switch_out(self, g))
        return false;
    if (g->locked_m)
        g->pending_work |= PENDING_MIGRATE; // it may be due to be unlocked when it gets there
    if (pending_work & PENDING_PREEMPT && g->switch_flags & SWITCH_LONG_TURNS && !g->locked_m &&
        group_get_for_g(g) == self->group)
        preempt_queue_g(self, g);
    else
        wake_remotely(self, g);
    return true;
}

bool sched_handle_pending_work(struct g *g, uint32_t pending_work) {
    struct m *self = load_relaxed(&g->m);
    p_enter(self);
    bool has_left = handle_pending_work(self, g, pending_work);
    p_leave(self);
    return has_left;
}
