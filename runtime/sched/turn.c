#include "runtime/sched/turn.h"

#include "runtime/sched/cpu_time.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/netpoll.h"
#include "runtime/sched/spare.h"
#include "runtime/sched/sysmon_alarm.h"

static void set_switch_flag(struct g *g, enum switch_flag flag, bool is_set) {
    g->switch_flags = (uint8_t)(is_set ? g->switch_flags | flag : g->switch_flags & ~flag);
}

// Returns the CPU time of the batch, and sets `turn_count`.
static int64_t end_batch(struct m *self, struct g *g, bool is_measured, uint64_t *turn_count) {
    struct m_turn *turn = &self->turn;
    const struct p *p = p_get_current(self);
    int64_t now = clock_now();
    int64_t service_ns = cpu_time_charge(self, g, now, is_measured && cpu_time_is_reading_stale(self, now));
    uint64_t switch_count = p ? load_relaxed(&p->switch_count) - load_relaxed(&turn->clock_switch_count) : 0;
    *turn_count = MAX(switch_count, 1);
    turn->average_turn_ns = policy_average(
        turn->average_turn_ns, MIN(service_ns / (int64_t)*turn_count, 2 * cost_get_long_turn_ns()));
    turn->switches_until_clock = 0;
    turn->is_clock_current = true;
    store_relaxed(&turn->clock_ns, now);
    return service_ns;
}

static uint32_t count_runnable_gs(const struct p *p) {
    const struct group *group = p->group;
    uint32_t shared_count =
        shared_queue_get_length(&group->global) + shared_queue_get_length(&group->preempted);
    return 1 + runq_get_length(&p->runq) + (shared_count ? shared_count / group_get_p_count(group) + 1 : 0);
}

NOINLINE int64_t turn_end(struct m *self, struct g *g, bool is_preempted) {
    struct m_turn *turn = &self->turn;
    if (load_relaxed(&self->dedicated.locked_g) == g && !p_get_current(self))
        return 0; // a locked G's time is read from its M's clock on demand
    uint64_t turn_count;
    int64_t service_ns = end_batch(self, g, g->switch_flags & SWITCH_EXACT_CPU, &turn_count);
    int64_t now = load_relaxed(&turn->clock_ns);
    const struct p *p = p_get_current(self);
    // A G that is preempted for the Gs that it wakes might never have a complete turn.
    if (is_preempted && (!turn->first_wake_at || service_ns >= cost_get_slice_ns()))
        policy_record_preemption(&g->history, service_ns);
    else
        policy_record_turn(&g->history, service_ns / (int64_t)turn_count);
    if (turn->first_wake_at)
        policy_record_tail(&g->history, now - turn->first_wake_at);
    set_switch_flag(g, SWITCH_DEFERS,
                    turn->first_wake_at && policy_defers_to_woken(load_relaxed(&g->stalled_at_ms), now));
    turn->first_wake_at = 0;
    // The Gs that it has just woken did not compete with it.
    policy_record_service(&g->history, now, service_ns,
                          p ? MIN(count_runnable_gs(p), turn->runnable_count) : 1);
    set_switch_flag(g, SWITCH_LONG_TURNS, policy_has_long_turns(&g->history) || chaos_should_inject());
    set_switch_flag(g, SWITCH_OWN_BATCH, policy_needs_own_batch(&g->history));
    set_switch_flag(g, SWITCH_WAKES_EAGERLY, policy_wakes_eagerly(&g->history));
    return service_ns;
}

// The previous G may be running elsewhere by now, so only its CPU time, which is atomic, is updated.
int64_t turn_read_clock(struct m *self) {
    uint64_t turn_count;
    if (!self->turn.is_clock_current)
        end_batch(self, load_relaxed(&self->g), false, &turn_count);
    return load_relaxed(&self->turn.clock_ns);
}

void turn_request_monitoring(struct p *p, int64_t now) {
    if (load_relaxed(&p->is_monitored))
        return;
    store_relaxed(&p->is_monitored, true);
    store_relaxed(&p->monitor_request_count, load_relaxed(&p->monitor_request_count) + 1);
    sysmon_request_p_scan(now + SCAN_INTERVAL_NS);
}

// Nothing can be waiting behind a G that has the P to itself, until a timer fires or the G wakes another.
static void monitor_if_needed(struct m *self, struct p *p, const struct g *g, int64_t now) {
    bool needs_poll_waiter = netpoll_needs_waiter(p->group);
    bool has_work = p_has_work(p);
    bool runs_long_g = g->switch_flags & SWITCH_LONG_TURNS && !runq_has_work(&p->runq);
    if (load_relaxed(&p->runs_long_g) != runs_long_g)
        p->runs_long_g = runs_long_g;
    if (needs_poll_waiter && idle_has_p(p->group)) {
        if (!idle_is_run_next_watched(p->group))
            idle_wake_spinner(self, p->group); // which goes on to wait in the poller
    } else if (needs_poll_waiter && runs_long_g) {
        spare_wake_to_poll(self, p->group);
    }
    if (has_work || needs_poll_waiter)
        turn_request_monitoring(p, now);
    int64_t timer_deadline = p_get_timer_deadline(p);
    if (timer_deadline != NO_DEADLINE && runs_long_g)
        sysmon_request_scan(timer_deadline);
    else if (timer_deadline != NO_DEADLINE && !load_relaxed(&p->is_monitored))
        sysmon_request_p_scan(MAX(timer_deadline, now + SCAN_INTERVAL_NS));
}

void turn_begin(struct m *self, struct g *g, int64_t now) {
    struct m_turn *turn = &self->turn;
    struct p *p = p_get_current(self);
    if (g->switch_flags & SWITCH_DELAY_PROBE && p)
        histogram_add(&p->stats.run_queue_delay, now - g->usage.runnable_since);
    set_switch_flag(g, SWITCH_DELAY_PROBE, false);
    cpu_time_skip(self, now);
    if (unlikely(g->switch_flags & SWITCH_EXACT_CPU)) {
        if (cpu_time_is_reading_stale(self, now))
            cpu_time_charge(self, NULL, now, true);
        set_switch_flag(g, SWITCH_EXACT_CPU, --g->exact_cpu_switch_count);
    }
    store_relaxed(&turn->clock_ns, now);
    turn->is_clock_current = false;
    turn->first_wake_at = 0;
    turn->yield_count = 0;
    turn->runnable_count = p ? count_runnable_gs(p) : 1;
    turn->wakes_eagerly = g->switch_flags & (SWITCH_WAKES_EAGERLY | SWITCH_LONG_TURNS) ||
                          !heuristic_is_enabled(HEURISTIC_SKIP_WAKE);
    turn->switches_until_clock = 0;
    g->waits_in_poller = false;
    if ((uint32_t)(now / MILLISECOND) - load_relaxed(&clock_coarse_ms) - 1 < INT32_MAX)
        store_relaxed(&clock_coarse_ms, (uint32_t)(now / MILLISECOND));
    sysmon_check_reclaim_time(now);
    if (!p)
        return;
    store_relaxed(&turn->clock_switch_count, load_relaxed(&p->switch_count));
    monitor_if_needed(self, p, g, now);
    if (load_relaxed(&p->is_monitored) && !g->switch_flags && !turn->wakes_eagerly && !chaos_should_inject())
        turn->switches_until_clock = policy_get_batch_size(turn->average_turn_ns) - 1;
}

// Without heap memory the registers go below the G's stack pointer, as they would for a signal handler.
COLD bool turn_attach_extended_area(struct g *g) {
    enum { AREA_ALIGNMENT = 64 };
    size_t size = context_get_extended_area_size();
    void *area = heap_alloc(size);
    if (!area) {
        uintptr_t top = stack_skip_red_zone(frame_get_sp(context_get_frame(&g->context)));
        area = (void *)((top - size) & -(uintptr_t)AREA_ALIGNMENT);
        for (size_t offset = 0; offset < size + PAGE_BYTES; offset += PAGE_BYTES)
            if (!user_store32((uint32_t *)((char *)area + MIN(offset, size - sizeof(uint32_t))), 0))
                return false;
        g->switch_flags |= SWITCH_BORROWS_STACK;
    }
    context_attach_extended_area(&g->context, area);
    return true;
}

void turn_switch_in_slow_path(struct m *self, struct g *g) {
    turn_switch_in(self, g);
    if (unlikely(g->switch_flags & SWITCH_BORROWS_STACK)) {
        context_detach_extended_area(&g->context);
        set_switch_flag(g, SWITCH_BORROWS_STACK, false);
    }
}
