#include "runtime/sched/idle.h"

#include "runtime/sched/detach.h"
#include "runtime/sched/netpoll.h"
#include "runtime/sched/spare.h"
#include "runtime/sched/sysmon_alarm.h"

void idle_put_p(struct p *p) {
    struct group *group = p->group;
    store_relaxed(&p->is_monitored, false);
    store_relaxed(&p->handoff_at, 0);
    store_relaxed(&p->state, P_IDLE);
    group->idle.p_bitmap[p->index / 64] |= 1UL << p->index % 64;
    group->idle.p_count++;
}

bool idle_claim_p(struct p *p) {
    _Atomic uint64_t *word = &p->group->idle.p_bitmap[p->index / 64];
    uint64_t bit = 1UL << p->index % 64;
    if (!(load_relaxed(word) & bit) || !(atomic_fetch_and(word, ~bit) & bit))
        return false;
    p->group->idle.p_count--;
    store_relaxed(&p->state, P_GIVEN);
    return true;
}

struct p *idle_claim_any_p(struct group *group, struct p *preferred) {
    if (preferred && preferred->group == group && idle_claim_p(preferred))
        return preferred;
    for (uint32_t first = 0; first < load_acquire(&group->allocated_p_count); first += 64) {
        for (uint64_t bits; (bits = group->idle.p_bitmap[first / 64]);) {
            struct p *p = group->ps[first + (uint32_t)__builtin_ctzl(bits)];
            if (idle_claim_p(p))
                return p;
        }
    }
    return NULL;
}

struct p *idle_acquire_p(struct m *self) {
    struct p *last_p = self->ownership.last_p;
    struct p *p = last_p && spare_revoke_p(self, last_p) ? last_p : NULL;
    if (!p && idle_has_p(self->group))
        p = idle_claim_any_p(self->group, last_p);
    if (p) {
        detach_release_slot(self);
        p_acquire(self, p);
    }
    return p;
}

// An idle P whose spare is in the poller is the last choice, since another M would have to be found for it.
static struct p *claim_p_to_wake(struct group *group) {
    enum { MAX_CANDIDATE_COUNT = MAX_POLLING_M_COUNT + 1 };
    uint64_t bits = group->idle.p_bitmap[0];
    for (int i = 0; bits && i < MAX_CANDIDATE_COUNT; i++, bits &= bits - 1) {
        struct p *p = group->ps[__builtin_ctzl(bits)];
        if (spare_is_ready_for(p) && idle_claim_p(p))
            return p;
    }
    return idle_claim_any_p(group, NULL);
}

NOINLINE void idle_wake_spinner(struct m *self, struct group *group) {
    for (int32_t expected = 0; compare_swap(&group->idle.spinning_count, &expected, 1);) {
        struct p *p = claim_p_to_wake(group);
        if (p && spare_assign_p(self, p, ASSIGN_SPINNING))
            return;
        group->idle.spinning_count--;
        if (p) {
            idle_abandon_p(p);
            return;
        }
        // An M that has gone idle meanwhile may have relied on this one being a spinner.
        chaos_inject_delay();
        if (!idle_has_p(group) || !group_has_stealable_work(group))
            return;
    }
}

static bool has_unwatched_run_next(const struct group *group) {
    if (load_relaxed(&group->idle.watch_mode))
        return false;
    for (uint32_t i = 0, count = load_acquire(&group->allocated_p_count); i < count; i++)
        if (load_relaxed(&group->ps[i]->runq.next))
            return true;
    return false;
}

void idle_recheck(struct m *self, struct group *group) {
    chaos_inject_delay();
    full_fence();
    if (idle_needs_spinner(group) && (group_has_stealable_work(group) || has_unwatched_run_next(group)))
        idle_wake_spinner(self, group);
}

bool idle_start_spinning(struct m *self) {
    struct group *group = self->group;
    if (self->ownership.is_spinning)
        return true;
    if (!policy_allows_spinning((uint32_t)load_relaxed(&group->idle.spinning_count),
                                idle_get_running_p_count(group)))
        return false;
    self->ownership.is_spinning = true;
    group->idle.spinning_count++;
    return true;
}

void idle_stop_spinning(struct m *self) {
    if (!self->ownership.is_spinning)
        return;
    self->ownership.is_spinning = false;
    self->group->idle.spinning_count--;
    idle_recheck(self, self->group);
}

bool idle_handoff_p(struct m *self, struct p *p, bool is_leaving_cpu) {
    bool has_work = p_has_work(p);
    int64_t timer_deadline = spare_waits_for_timers(p) ? NO_DEADLINE : p_get_timer_deadline(p);
    bool has_imminent_timer =
        timer_deadline != NO_DEADLINE && timer_deadline - clock_now() <= SCAN_INTERVAL_NS;
    if (has_work || has_imminent_timer || netpoll_needs_waiter(p->group))
        return spare_assign_p(self, p, has_work && is_leaving_cpu ? ASSIGN_ON_THIS_CPU : 0);
    idle_put_p(p);
    spare_ensure_timer_waiter(p);
    idle_recheck(self, p->group);
    return true;
}

COLD void idle_abandon_p(struct p *p) {
    idle_put_p(p);
    sysmon_request_scan(clock_now() + SCAN_INTERVAL_NS);
}

void idle_give_up_p(struct m *self) {
    if (!p_get_current(self))
        return;
    struct p *p = p_release(self);
    if (!idle_handoff_p(self, p, false))
        idle_abandon_p(p);
    idle_stop_spinning(self);
}
