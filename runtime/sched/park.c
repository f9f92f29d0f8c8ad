// The life of a G: allocation, parking and exit.
#include "runtime/kthread/m_stacks.h"
#include "runtime/sched/dedicated_m.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/locked_m.h"
#include "runtime/sched/sysmon_alarm.h"
#include "runtime/sched/turn.h"

_Static_assert(offsetof(struct g, pending_work) == G_PENDING_WORK && offsetof(struct g, m) == G_M &&
                   offsetof(struct g, context) == G_CONTEXT,
               "offsets.h disagrees with struct g");

struct g *g_alloc(struct m *self) {
    struct p *p = p_enter(self);
    struct g *g = g_table_get(p ? &p->free_gs : NULL);
    p_leave(self);
    const struct g *parent = load_relaxed(&self->g);
    if (g) {
        g->history = (struct g_history){0};
        g->reserved_m = NULL;
        store_relaxed(&g->stalled_at_ms, 0);
        g->timer_slack_ns = parent ? parent->timer_slack_ns : self->sleep.timer_slack_ns;
        store_relaxed(&g->group_index, parent ? load_relaxed(&parent->group_index) : 0);
    }
    return g;
}

void g_free(struct m *self, struct g *g) {
    struct p *p = p_enter(self);
    g_table_put(p ? &p->free_gs : NULL, g);
    p_leave(self);
}

void g_start(struct m *self, struct g *g) {
    self->started_g_count++;
    m_reserve_stacks();
    sched_wake(self, g);
}

void g_exit(struct g *g) {
    struct m *self = load_relaxed(&g->m);
    struct p *p = p_enter(self);
    trace(self, TRACE_G_STOP, g, 0);
    if (unlikely(!self->turn.switches_until_clock))
        turn_end(self, g, false);
    if (unlikely(load_relaxed(&g->locked_m)))
        locked_m_end(self, g);
    control_invalidate(&self->loaded, (uint8_t)context_get_form(&g->context));
    if (unlikely(context_has_extended_area(&g->context)))
        heap_free(context_detach_extended_area(&g->context), context_get_extended_area_size());
    store_relaxed(&g->m, NULL);
    store_relaxed(&self->g, NULL);
    if (unlikely(g->slot >= G_CACHE_SLOTS))
        sysmon_request_reclaim();
    if (likely(g->slot)) // the main thread keeps its slot, as a process keeps its first thread
        g_table_put(p ? &p->free_gs : NULL, g);
    p_leave(self);
}

HOT_PATH bool g_switch_out(struct g *g) {
    struct m *self = load_relaxed(&g->m);
    p_enter(self);
    bool is_saved = turn_switch_out(self, g);
    p_leave(self);
    return is_saved;
}

NOINLINE void g_switch_in(struct g *g, struct m *self) {
    turn_switch_in_slow_path(self, g);
    self->turn.is_clock_current = false;
}

void g_set_timer_slack(struct g *g, uint64_t slack_ns) {
    g->timer_slack_ns = (uint32_t)MIN(slack_ns, UINT32_MAX);
}

// The owner of a running P sees the timer at its next batch, and sysmon does if that is too late.
static NOINLINE void arm_timer_without_p(struct m *self, struct g *g, int64_t deadline) {
    struct p *p = self->role == M_SHARED ? idle_acquire_p(self) : NULL;
    timer_arm(&(p ? p : group_get_nearest_p(self->group, self))->timers, &g->timer, deadline);
    if (!p)
        sysmon_request_scan(deadline);
}

// With no memory to save its registers in, a G polls its condition on its M.
static COLD void sleep_on_m(struct g *g) {
    const struct timespec interval = time_to_spec(SCAN_INTERVAL_NS);
    handoff_call(g, CALL_BLOCKS, __NR_nanosleep, (const long[6]){(long)&interval});
}

bool g_park(struct g *g, int64_t deadline) {
    struct m *self = load_relaxed(&g->m);
    struct p *p = p_enter(self);
    if (unlikely(!turn_switch_out(self, g))) {
        p_leave(self);
        sleep_on_m(g);
        return false;
    }
    deadline = time_add(deadline, g->timer_slack_ns);
    bool is_dedicated =
        unlikely(!self->turn.switches_until_clock) && dedicated_m_prepare_wait(self, g, deadline);
    if (deadline != NO_DEADLINE && !is_dedicated) {
        if (likely(p))
            timer_arm(&p->timers, &g->timer, deadline);
        else
            arm_timer_without_p(self, g, deadline);
    }
    g->parked_at_ms = is_dedicated ? (uint32_t)(clock_now() / MILLISECOND) : load_relaxed(&clock_coarse_ms);
    p_leave(self);
    chaos_inject_delay();
    uint8_t permit = PERMIT_ACTIVE;
    if (likely(compare_swap(&g->permit, &permit, PERMIT_PARKED)))
        return true;
    g->permit = PERMIT_ACTIVE;
    dedicated_m_cancel_wait(self, g);
    if (!p && (p = p_enter(self))) // it has acquired one for the timer, and no turn_begin follows
        turn_request_monitoring(p, load_relaxed(&self->turn.clock_ns));
    p_leave(self);
    g_switch_in(g, self);
    return false;
}

void g_park_under_lock(struct g *g, struct m *self) {
    g->parked_at_ms = load_relaxed(&clock_coarse_ms);
    store_relaxed(&g->is_next, false);
    self->turn.unfenced_g = g;
    self->contention.address = NULL; // the lock is not a short one, or its holder is not running
    chaos_inject_delay();
    store_release(&g->permit, PERMIT_PARKED);
}
