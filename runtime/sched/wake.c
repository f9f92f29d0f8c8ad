#include "runtime/sched/wake.h"

#include "runtime/sched/dedicated_m.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/interrupt.h"
#include "runtime/sched/sysmon_alarm.h"
#include "runtime/sched/turn.h"

enum { DELAY_PROBE_PERIOD = 16 };

// Whether any M of the P's group may run the G.
static bool belongs_on(const struct g *g, const struct p *p) {
    return !dedicated_m_is_set(g) && load_relaxed(&g->group_index) == p->group_index;
}

static void put_in_ring(struct m *self, struct p *p, struct g *g) {
    runq_put(&p->runq, policy_choose_ring(&g->history, load_relaxed(&self->turn.clock_ns)), g,
             &p->group->global);
}

void wake_queue_at_tail(struct p *p, struct g *g) {
    struct shared_queue *global = &p->group->global;
    if (policy_bypasses_ring(runq_get_ring_length(&p->runq, RING_NORMAL)) && shared_queue_get_length(global))
        shared_queue_put(global, RANK_GLOBAL_QUEUE, g);
    else
        runq_put(&p->runq, RING_NORMAL, g, global);
}

// In order of preference: an idle P, one whose G can be preempted, and the one that `self` used last.
static struct p *choose_inbox(const struct m *self, const struct group *group) {
    struct p *nearest_p = group_get_nearest_p(group, self);
    uint32_t p_count = group_get_p_count(group);
    bool has_idle_p = idle_has_p(group);
    if (!has_idle_p && group_detaches_long_gs(group))
        return nearest_p;
    for (uint32_t i = 0; i < p_count; i++) {
        struct p *p = group->ps[(nearest_p->index + i) % p_count];
        if (has_idle_p ? load_relaxed(&p->state) == P_IDLE : load_relaxed(&p->runs_long_g))
            return p;
    }
    return nearest_p;
}

static void put_in_inbox(struct m *self, struct group *group, struct g_list *gs) {
    struct p *p = choose_inbox(self, group);
    shared_queue_put_all(&p->inbox, RANK_INBOX, gs);
    full_fence();
    if (p->state != P_IDLE && !p->is_monitored)
        sysmon_request_scan(clock_now() + cost_get_slice_ns());
    if (idle_needs_spinner(group))
        idle_wake_spinner(self, group);
    else if (!idle_has_p(group) && load_relaxed(&p->runs_long_g))
        interrupt_preempt_long_g(self, p);
}

void wake_queue_remotely(struct m *self, struct g_list *gs) {
    struct g_list batch = {0};
    struct g_list reserved_gs = {0};
    int64_t now = 0;
    for (struct g *g; (g = g_list_pop(gs));) {
        trace(self, TRACE_WAKE, g, 0);
        if (dedicated_m_is_reserved(g) && group_get_for_g(g) == self->group) {
            g_list_push(&reserved_gs, g);
            continue;
        }
        if (dedicated_m_wake(g))
            continue;
        now = now ? now : turn_get_recent_time(self);
        g_note_runnable(g, now);
        if (batch.head && group_get_for_g(batch.head) != group_get_for_g(g))
            put_in_inbox(self, group_get_for_g(batch.head), &batch);
        g_list_push(&batch, g);
    }
    if (batch.head)
        put_in_inbox(self, group_get_for_g(batch.head), &batch);
    if (reserved_gs.head)
        dedicated_m_wake_all(self->group, &reserved_gs);
}

NOINLINE void wake_remotely(struct m *self, struct g *g) {
    struct g_list gs = {0};
    g_list_push(&gs, g);
    wake_queue_remotely(self, &gs);
}

static void probe_delay(struct p *p, struct g *g, int64_t now) {
    if (p->slow_wake_count++ % DELAY_PROBE_PERIOD)
        return;
    g->switch_flags |= SWITCH_DELAY_PROBE;
    g_note_runnable(g, now ? now : clock_now());
}

NOINLINE void wake_queue_locally(struct m *self, struct g_list *gs, int64_t now) {
    struct p *p = p_get_current(self);
    struct g_list foreign_gs = {0};
    if (gs->head)
        probe_delay(p, gs->head, 0);
    for (struct g *g; (g = g_list_pop(gs));) {
        if (likely(belongs_on(g, p))) {
            trace(self, TRACE_WAKE, g, 0);
            g_note_runnable(g, now);
            put_in_ring(self, p, g);
        } else {
            g_list_push(&foreign_gs, g);
        }
    }
    if (foreign_gs.head)
        wake_queue_remotely(self, &foreign_gs);
}

static void count_local_wake(struct p *p) {
    store_relaxed(&p->local_wake_count, load_relaxed(&p->local_wake_count) + 1);
}

// A watcher would need a new M. During the start-up period a scan does its work, somewhat later.
static NOINLINE void ensure_watcher(struct m *self, struct group *group) {
    int64_t now = load_relaxed(&m_table.shared_count) == 1 ? clock_now() : 0;
    if (now && now < sysmon_get_startup_end(now))
        sysmon_request_p_scan(now + cost_get_long_turn_ns());
    else
        idle_wake_spinner(self, group);
}

void wake_note_run_next(struct m *self, struct p *p) {
    p->run_next_switch_count = (uint16_t)load_relaxed(&p->switch_count);
    count_local_wake(p);
    if (!idle_has_p(p->group))
        return;
    if (idle_is_run_next_watched(p->group))
        self->heuristic_counts[HEURISTIC_SKIP_WAKE]++;
    else
        ensure_watcher(self, p->group);
}

static void queue_for_any_p(struct m *self, struct p *p, struct g *g, enum ring_index ring) {
    runq_put(&p->runq, ring, g, &p->group->global);
    count_local_wake(p);
    idle_wake(self, p->group);
}

static NOINLINE void queue_displaced_g(struct m *self, struct p *p, struct g *g) {
    bool is_same_turn = p->run_next_switch_count == (uint16_t)load_relaxed(&p->switch_count);
    g_note_runnable(g, load_relaxed(&self->turn.clock_ns));
    queue_for_any_p(
        self, p, g,
        policy_choose_displaced_ring(&g->history, load_relaxed(&self->turn.clock_ns), is_same_turn));
}

// The running G, if there is one, has woken another. Returns the P on which to queue that one, or NULL.
static struct p *prepare_slow_wake(struct m *self, struct p *p, int64_t *now) {
    struct g *waker = load_relaxed(&self->g);
    if (self->role != M_SHARED || (!p && (!waker || load_relaxed(&waker->m) != self)))
        return NULL;
    *now = clock_now();
    if (!self->turn.first_wake_at)
        self->turn.first_wake_at = *now;
    int64_t turn_ns = *now - load_relaxed(&self->turn.clock_ns);
    self->turn.wakes_eagerly |= turn_ns >= cost_get_slice_ns();
    if (!p && !self->turn.wakes_eagerly)
        p = idle_acquire_p(self);
    if (p)
        turn_request_monitoring(p, *now);
    if (p && turn_ns >= cost_get_long_turn_ns() && waker && !idle_has_p(p->group))
        waker->pending_work |= PENDING_PREEMPT;
    return p;
}

static NOINLINE void wake_slow_path(struct m *self, struct p *p, struct g *g) {
    int64_t now = 0;
    self->turn.switches_until_clock = 0;
    if (!dedicated_m_is_set(g) && group_get_for_g(g) == self->group && !chaos_should_inject())
        p = prepare_slow_wake(self, p, &now);
    if (!now || !p) {
        wake_remotely(self, g);
        return;
    }
    trace(self, TRACE_WAKE, g, 0);
    g_note_runnable(g, now);
    probe_delay(p, g, now);
    struct g *waker = load_relaxed(&self->g);
    bool has_idle_p = idle_has_p(p->group);
    if (!has_idle_p && waker && load_relaxed(&p->runs_long_g) && policy_precedes_waker(&g->history, now))
        waker->pending_work |= PENDING_PREEMPT;
    else if (!has_idle_p && waker && waker->switch_flags & SWITCH_DEFERS && !runq_has_work(&p->runq) &&
             !(g->switch_flags & SWITCH_LONG_TURNS) && g->usage.switch_count &&
             heuristic_apply(self, HEURISTIC_WAKE_PREEMPTION))
        waker->pending_work |= PENDING_DEFER;
    if (has_idle_p && self->turn.wakes_eagerly) {
        queue_for_any_p(self, p, g, policy_choose_ring(&g->history, now));
        return;
    }
    if ((g = runq_put_next(&p->runq, g)))
        queue_displaced_g(self, p, g);
    wake_note_run_next(self, p);
}

static bool can_use_fast_path(const struct m *self, const struct p *p, const struct g *g) {
    return self->turn.switches_until_clock && !(g->switch_flags & SWITCH_LONG_TURNS) && belongs_on(g, p);
}

void sched_wake(struct m *self, struct g *g) {
    struct p *p = p_enter(self);
    if (likely(can_use_fast_path(self, p, g))) {
        trace(self, TRACE_WAKE, g, 0);
        g_prefetch(g);
        if ((g = runq_put_next(&p->runq, g)))
            queue_displaced_g(self, p, g);
        wake_note_run_next(self, p);
    } else {
        wake_slow_path(self, p, g);
    }
    p_leave(self);
}

void sched_unpark_and_wake(struct m *self, struct g *g) {
    struct p *p = p_enter(self);
    if (likely(load_acquire(&g->permit) == PERMIT_PARKED && can_use_fast_path(self, p, g))) {
        trace(self, TRACE_WAKE, g, 0);
        g_prefetch(g);
        if ((g = runq_put_next_parked(&p->runq, g)))
            queue_displaced_g(self, p, g);
        wake_note_run_next(self, p);
    } else if (g_unpark(g)) {
        wake_slow_path(self, p, g);
    }
    p_leave(self);
}

static bool try_preempt_waker(struct m *self, struct p *p, struct g *g) {
    struct g *waker = load_relaxed(&self->g);
    if (self->turn.switches_until_clock || self->role != M_SHARED || !waker ||
        load_relaxed(&waker->m) != self || load_relaxed(&self->dedicated.locked_g) || dedicated_m_is_set(g) ||
        group_get_for_g(g) != self->group)
        return false;
    int64_t now = clock_now();
    if (!policy_hands_off_lock(&g->history, now - load_relaxed(&self->turn.clock_ns)) ||
        !heuristic_apply(self, HEURISTIC_LOCK_HANDOFF) || !(p = p ? p : idle_acquire_p(self)))
        return false;
    trace(self, TRACE_WAKE, g, 0);
    turn_request_monitoring(p, now);
    if ((g = runq_put_next(&p->runq, g)))
        queue_displaced_g(self, p, g);
    waker->pending_work |= PENDING_DEFER;
    return true;
}

NOINLINE void sched_hand_off_lock(struct m *self, struct g *g) {
    if (!g_unpark(g))
        return;
    bool is_queued = try_preempt_waker(self, p_enter(self), g);
    p_leave(self);
    if (!is_queued)
        sched_wake(self, g);
}

static NOINLINE void wake_several(struct m *self, struct g_list *gs) {
    struct p *p = p_enter(self);
    int64_t now = 0;
    if (!self->turn.switches_until_clock)
        p = prepare_slow_wake(self, p, &now);
    if (p) {
        wake_queue_locally(self, gs, now ? now : turn_get_recent_time(self));
        count_local_wake(p);
        idle_wake(self, p->group);
    } else {
        wake_queue_remotely(self, gs);
    }
    p_leave(self);
}

void sched_wake_list(struct m *self, struct g_list *gs) {
    if (likely(gs->count == 1))
        sched_wake(self, g_list_pop(gs));
    else if (gs->count)
        wake_several(self, gs);
}

NOINLINE void sched_note_notification(struct m *self) {
    struct p *p = p_enter(self);
    if (p && !self->turn.switches_until_clock && !self->turn.first_wake_at)
        self->turn.first_wake_at = clock_now();
    // Beside longer turns, a wake-up of the poller costs little.
    if (p && !self->turn.wakes_eagerly && self->turn.average_turn_ns < cost_get_wake_ns())
        store_relaxed(&p->notification_count, load_relaxed(&p->notification_count) + 1);
    p_leave(self);
}
