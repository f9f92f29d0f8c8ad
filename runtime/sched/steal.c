#include "runtime/sched/steal.h"

#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/schedule.h"
#include "runtime/sched/trace.h"
#include "runtime/sched/wake.h"

enum { PAUSES_PER_ROUND = 8 };

static uint32_t get_random_below(struct p *p, uint32_t bound) {
    p->random_state = p->random_state * 1664525U + 1013904223U;
    return (uint32_t)((uint64_t)p->random_state * bound >> 32);
}

static void pause_briefly(void) {
    for (int i = 0; i < PAUSES_PER_ROUND; i++)
        cpu_relax();
}

bool steal_is_backing_off(const struct p *p) {
    return policy_is_steal_futile(p->average_stolen_turn_ns) && heuristic_is_enabled(HEURISTIC_STEAL_BACKOFF);
}

void steal_measure_turns(struct p *p, int64_t now) {
    if (p->stolen_count)
        p->average_stolen_turn_ns =
            policy_record_steal(p->average_stolen_turn_ns, now - p->stolen_at, p->stolen_count);
    p->stolen_count = 0;
}

// Waits for as long as the waker of the G in the run-next slot was expected to run.
static bool is_stalled(const struct p *victim) {
    uint64_t switch_count = load_relaxed(&victim->switch_count);
    for (int64_t deadline = 0; load_relaxed(&victim->runq.next); pause_briefly()) {
        if (load_relaxed(&victim->switch_count) != switch_count)
            return false;
        int64_t now = clock_now();
        deadline = deadline ? deadline : now + cost_get_short_tail_ns();
        if (now >= deadline)
            return true;
    }
    return false;
}

struct g *steal_stalled_run_next(struct m *self, struct p *thief) {
    const struct group *group = self->group;
    for (uint32_t i = 0, count = load_acquire(&group->allocated_p_count); i < count; i++) {
        struct p *victim = group->ps[i];
        struct g *g = victim != thief && is_stalled(victim) ? runq_steal_next(&victim->runq) : NULL;
        if (!g)
            continue;
        struct m *owner = victim->m;
        if (owner) {
            store_relaxed(&owner->ownership.stolen_at, clock_now());
            owner->ownership.requests |= REQUEST_EAGER_WAKE;
        }
        victim->stolen_next_count++;
        trace(self, TRACE_STEAL, g, victim->id);
        return g;
    }
    return NULL;
}

static void count_steal(struct m *self, const struct p *victim, const struct g *first) {
    p_get_current(self)->steal_count++;
    trace(self, TRACE_STEAL, first, victim->id);
}

// Returns the number of Gs moved.
static uint32_t steal_from(struct m *self, struct p *victim, uint32_t max_count, int64_t now) {
    struct p *p = p_get_current(self);
    struct g_list gs = shared_queue_take(&victim->inbox, RANK_INBOX, max_count);
    // A timer that is a wake latency overdue belongs to a P that is busy with one G.
    if (p_get_timer_deadline(victim) < now - cost_get_wake_ns())
        p_expire_timers(victim, now, &gs);
    uint32_t count = gs.count;
    const struct g *first = gs.head;
    wake_queue_locally(self, &gs, now);
    for (enum ring_index ring = 0; ring < RING_COUNT && !count && victim != p; ring++) {
        if (runq_get_ring_length(&p->runq, ring))
            continue;
        count = runq_steal(&p->runq, &victim->runq, ring, max_count);
        first = runq_peek(&p->runq, ring, 0);
    }
    if (count && victim != p)
        count_steal(self, victim, first);
    return count;
}

bool steal_once(struct m *self, int64_t now) {
    struct p *p = p_get_current(self);
    struct group *group = p->group;
    uint32_t max_count = steal_is_backing_off(p) ? STEAL_SAMPLE_COUNT : RING_SLOT_COUNT / 2;
    uint32_t p_count = load_acquire(&group->allocated_p_count);
    uint32_t count = 0;
    for (uint32_t i = 0, index = get_random_below(p, p_count); i < p_count && !count; i++) {
        count = steal_from(self, group->ps[index], max_count, now);
        index = index + 1 == p_count ? 0 : index + 1;
    }
    if (!count) {
        struct g_list gs =
            shared_queue_take(&group->global, RANK_GLOBAL_QUEUE, MIN(max_count, MAX_GLOBAL_BATCH));
        count = gs.count;
        wake_queue_locally(self, &gs, now);
    }
    if (count) {
        p->stolen_count = count;
        p->stolen_at = now;
    }
    return count;
}

void steal_to_balance(struct m *self, int64_t now) {
    struct p *p = p_get_current(self);
    struct p *victim = p->group->ps[get_random_below(p, group_get_p_count(p->group))];
    uint32_t count = policy_get_balance_count(runq_get_length(&p->runq), runq_get_length(&victim->runq));
    uint32_t remaining_count = count;
    p->balanced_at = now;
    if (victim == p)
        return;
    // These Gs were next in their queue. At the back of another, they could be moved again before they ran.
    for (enum ring_index ring = RING_COUNT; ring--;)
        for (struct g *g; remaining_count && (g = runq_take(&victim->runq, ring)); remaining_count--)
            runq_put(&p->runq, RING_PRIORITY, g, &p->group->global);
    if (remaining_count < count)
        count_steal(self, victim, NULL);
}

bool steal_with_spinning(struct m *self, int64_t now) {
    struct p *p = p_get_current(self);
    bool is_backing_off = steal_is_backing_off(p);
    if (is_backing_off && !self->ownership.is_spinning)
        return false;
    if (steal_once(self, now))
        return true;
    struct g *g = idle_get_running_p_count(p->group) > 1 ? steal_stalled_run_next(self, p) : NULL;
    if (g) {
        runq_put(&p->runq, RING_PRIORITY, g, &p->group->global);
        return true;
    }
    int64_t deadline = MIN(now + policy_get_spin_ns(p->average_idle_ns), p_get_timer_deadline(p));
    if (deadline <= now || is_backing_off || load_relaxed(&p->group->cpu_count) < 2 ||
        !heuristic_is_enabled(HEURISTIC_SPIN) || !idle_start_spinning(self))
        return false;
    heuristic_apply(self, HEURISTIC_SPIN);
    while (now < deadline) {
        pause_briefly();
        now = clock_now();
        if (steal_once(self, now) || schedule_poll(self, now))
            return true;
    }
    return false;
}
