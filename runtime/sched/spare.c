#include "runtime/sched/spare.h"

#include "runtime/kthread/cpu_pin.h"
#include "runtime/kthread/m_sleep.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/sysmon_alarm.h"

enum { SPARE_LIFETIME_MS = 1000, EXTRA_SPARE_COUNT = 2, MAX_SEARCH_COUNT = 8 };

static uintptr_t get_available_value(const struct group *group) {
    return (uintptr_t)group->index << ASSIGNMENT_GROUP_SHIFT | ASSIGNMENT_AVAILABLE;
}

static bool is_available(const struct m *m, const struct group *group) {
    return m && m->spare.assignment == get_available_value(group);
}

static bool try_claim(struct m *m, const struct group *group, uintptr_t assignment) {
    uintptr_t expected = get_available_value(group);
    return compare_swap(&m->spare.assignment, &expected, assignment);
}

// Waking an M from the poller takes a signal, and the main thread may need the first M at any time.
static bool is_costly_to_claim(const struct m *m) {
    return load_relaxed(&m->spare.is_polling) ||
           (m == m_table.first && load_relaxed(&group_table.first_m_use) == FIRST_M_RESERVED);
}

bool spare_is_ready_for(const struct p *p) {
    const struct m *m = p->spare;
    return is_available(m, p->group) && !is_costly_to_claim(m);
}

bool spare_waits_for_timers(const struct p *p) {
    const struct m *m = p->spare;
    return is_available(m, p->group) && m->spare.home_p == p && m->spare.deadline <= p_get_timer_deadline(p);
}

// One scan interval early, so that sysmon can assign an M which then waits for the timer itself.
void spare_ensure_timer_waiter(const struct p *p) {
    int64_t deadline = p->timers.earliest;
    if (deadline != NO_DEADLINE && !spare_waits_for_timers(p))
        sysmon_request_scan(deadline - SCAN_INTERVAL_NS);
}

static void remove_from_list(struct group *group, struct m *m) {
    ASSERT_LOCK_HELD(&group->spares.lock);
    list_remove(&group->spares.list, &m->spare.node);
    group->spares.listed_count--;
}

// Returns true if the M is available, and otherwise removes it from the list.
static bool keep_listed(struct group *group, struct m *m) {
    if (is_available(m, group))
        return true;
    m->spare.is_listed = false;
    if (is_available(m, group)) {
        m->spare.is_listed = true;
        return true;
    }
    remove_from_list(group, m);
    return false;
}

// Whether the M is the spare of an idle P, which may need it for a wake-up or for its timers.
static bool has_idle_home(const struct m *m) {
    const struct p *home_p = m->spare.home_p;
    return home_p && home_p->spare == m && home_p->state == P_IDLE;
}

// Returns an M that was available a moment ago, or NULL.
static struct m *search_list(struct group *group, bool accepts_costly_m) {
    struct m *best = NULL;
    lock_acquire(&group->spares.lock, RANK_SPARE_LIST);
    struct list_node *node = group->spares.list;
    for (uint32_t left = group->spares.listed_count, seen = 0; left && seen < MAX_SEARCH_COUNT; left--) {
        struct m *m = container_of(node, struct m, spare.node);
        node = node->next;
        if (!keep_listed(group, m) || (!accepts_costly_m && is_costly_to_claim(m)))
            continue;
        best = m;
        if (!has_idle_home(m))
            break;
        seen++;
    }
    lock_release(&group->spares.lock);
    return best;
}

static struct m *claim_listed(struct group *group, uintptr_t assignment, bool accepts_costly_m) {
    struct m *m;
    while ((m = search_list(group, accepts_costly_m)) && !try_claim(m, group, assignment)) {
    }
    return m;
}

// The P may be running on the M from the moment of the claim, so everything about it is written before.
bool spare_assign_p(struct m *self, struct p *p, unsigned flags) {
    struct group *group = p->group;
    uintptr_t assignment = (uintptr_t)p | (flags & ASSIGN_SPINNING);
    struct m *m = p->spare;
    bool pins = flags & ASSIGN_ON_THIS_CPU && load_relaxed(&group->cpu_count) > 1 &&
                !(m && load_relaxed(&m->spare.is_spinning)) && heuristic_apply(self, HEURISTIC_PIN);
    store_relaxed(&p->pinning_m, pins ? self : NULL);
    store_relaxed(&p->state, P_GIVEN);
    if (!m || is_costly_to_claim(m) || !try_claim(m, group, assignment))
        m = claim_listed(group, assignment, false);
    if (!m && group_start_m(self, group, (struct m_config){.role = M_SHARED, .assignment = assignment}))
        return true;
    if (!m)
        m = claim_listed(group, assignment, true);
    if (!m)
        return false;
    store_relaxed(&p->assignee, m);
    if (pins)
        cpu_pin_set(m, cpu_get_number());
    else
        cpu_pin_release(m);
    chaos_inject_delay();
    m_wake(m);
    if (pins)
        sysmon_request_scan(clock_now() + 2 * SCAN_INTERVAL_NS); // which releases the pin
    return true;
}

void spare_wake_to_poll(struct m *self, struct group *group) {
    if (atomic_exchange(&group->is_polling_m_requested, true))
        return;
    struct m *m = claim_listed(group, ASSIGNMENT_NONE, false);
    if (m)
        m_wake(m);
    else if (!group_start_m(self, group, (struct m_config){.role = M_SHARED}))
        group->is_polling_m_requested = false;
}

// The M wakes all the same, finds no assignment, and makes itself available again.
bool spare_revoke_p(struct m *self, struct p *p) {
    struct m *m =
        p->group == self->group && load_relaxed(&p->state) == P_GIVEN ? load_relaxed(&p->assignee) : NULL;
    uintptr_t expected = (uintptr_t)p;
    if (!m || !compare_swap(&m->spare.assignment, &expected, ASSIGNMENT_NONE))
        return false;
    store_relaxed(&p->handoff_at, 0);
    return true;
}

static uint32_t get_kept_spare_count(const struct group *group) {
    return group_get_p_count(group) + EXTRA_SPARE_COUNT;
}

void spare_publish(struct m *self) {
    struct group *group = self->group;
    store_relaxed(&self->spare.available_at_ms, load_relaxed(&clock_coarse_ms));
    self->spare.assignment = get_available_value(group);
    if (!self->spare.is_listed) {
        lock_acquire(&group->spares.lock, RANK_SPARE_LIST);
        if (!atomic_exchange(&self->spare.is_listed, true)) {
            list_prepend(&group->spares.list, &self->spare.node);
            group->spares.listed_count++;
        }
        lock_release(&group->spares.lock);
    }
    if (load_relaxed(&group->spares.listed_count) > get_kept_spare_count(group))
        sysmon_request_reclaim();
}

bool spare_is_claimed(const struct m *self) {
    return !spare_is_available_value(self->spare.assignment);
}

struct p *spare_withdraw(struct m *self) {
    uintptr_t assignment = atomic_exchange(&self->spare.assignment, ASSIGNMENT_NONE);
    struct p *p = assignment & ASSIGNMENT_AVAILABLE
                      ? NULL
                      : (struct p *)(assignment & ~(uintptr_t)ASSIGNMENT_FLAG_MASK);
    if (assignment == ASSIGNMENT_EXIT)
        self->must_exit = true;
    if (p) {
        self->ownership.is_spinning = assignment & ASSIGN_SPINNING;
        p_acquire(self, p);
    }
    return p;
}

void spare_unlist(struct m *m) {
    struct group *group = m->group;
    lock_acquire(&group->spares.lock, RANK_SPARE_LIST);
    if (atomic_exchange(&m->spare.is_listed, false))
        remove_from_list(group, m);
    lock_release(&group->spares.lock);
}

struct m *spare_take_surplus(struct group *group) {
    uint32_t shared_count = 0;
    for (const struct m *m = NULL; (m = m_get_next(m));)
        shared_count += m->role == M_SHARED && m->group == group && m != m_table.first;
    for (struct m *m = NULL; shared_count > 1 && (m = m_get_next(m));)
        if (m->role == M_SHARED && !m->is_permanent && !m->spare.is_polling &&
            try_claim(m, group, ASSIGNMENT_NONE))
            return m;
    return NULL;
}

bool spare_retire_unused(struct group *group) {
    bool has_candidate = false;
    uint32_t available_count = 0;
    for (struct m *m = NULL; (m = m_get_next(m));)
        available_count += is_available(m, group);
    for (struct m *m = NULL; available_count > get_kept_spare_count(group) && (m = m_get_next(m));) {
        if (!is_available(m, group) || m->is_permanent || m->spare.is_polling || has_idle_home(m))
            continue;
        has_candidate = true;
        if (clock_coarse_ms - m->spare.available_at_ms < SPARE_LIFETIME_MS ||
            !try_claim(m, group, ASSIGNMENT_EXIT))
            continue;
        m_wake(m);
        available_count--;
    }
    return has_candidate;
}
