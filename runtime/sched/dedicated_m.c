#include "runtime/sched/dedicated_m.h"

#include "runtime/kthread/m_sleep.h"
#include "runtime/sched/detach.h"
#include "runtime/sched/group.h"
#include "runtime/sched/heuristics.h"

NOINLINE bool dedicated_m_wake(struct g *g) {
    struct m *m = dedicated_m_is_reserved(g) ? g->reserved_m : g->locked_m;
    if (m) {
        m->dedicated.is_g_ready = true;
        m_wake(m);
    }
    return m;
}

static void wake_pending_ms(struct group *group) {
    for (struct g *g; (g = shared_queue_take(&group->pending_wakes, RANK_GLOBAL_QUEUE, 1).head);)
        dedicated_m_wake(g);
}

void dedicated_m_wake_all(struct group *group, struct g_list *gs) {
    if (gs->count == 1) {
        dedicated_m_wake(g_list_pop(gs));
        return;
    }
    shared_queue_put_all(&group->pending_wakes, RANK_GLOBAL_QUEUE, gs);
    wake_pending_ms(group);
}

void g_wake_locked_m(struct g *g) {
    dedicated_m_wake(g);
}

// An event from the poller arrives on another M, which can run the G itself. The first M must stay free for
// the main thread.
static bool can_reserve(struct m *self, const struct g *g) {
    const struct group *group = self->group;
    return g->switch_flags & SWITCH_LONG_TURNS && !g->waits_in_poller &&
           !self->dedicated.has_reservation_expired && detach_has_slot(self) &&
           detach_is_slot_reservable(self) && group_detaches_long_gs(group) &&
           !shared_queue_get_length(&group->preempted) && !g->locked_m &&
           (self != m_table.first || !g->slot) && m_can_start_shared() &&
           heuristic_apply(self, HEURISTIC_RESERVE_M);
}

bool dedicated_m_prepare_wait(struct m *self, struct g *g, int64_t deadline) {
    bool is_locked = load_relaxed(&self->dedicated.locked_g) == g;
    bool is_reserved = !is_locked && can_reserve(self, g);
    self->dedicated.has_reservation_expired = false;
    if (is_reserved) {
        g->reserved_m = self;
        self->dedicated.reserved_g = g;
    }
    if (is_locked || is_reserved)
        self->dedicated.deadline = deadline;
    return is_locked || is_reserved;
}

void dedicated_m_cancel_wait(struct m *self, struct g *g) {
    if (self->dedicated.reserved_g)
        g->reserved_m = NULL;
    self->dedicated.reserved_g = NULL;
    self->dedicated.deadline = NO_DEADLINE;
}

// When a reservation expires, the G gets a spurious wake-up, and then parks like any other.
struct g *dedicated_m_wait(struct m *self) {
    struct m_dedicated *dedicated = &self->dedicated;
    struct g *g = dedicated->reserved_g ? dedicated->reserved_g : dedicated->locked_g;
    int64_t expires_at =
        dedicated->reserved_g ? load_relaxed(&self->turn.clock_ns) + RESERVATION_NS : NO_DEADLINE;
    int64_t deadline = MIN(dedicated->deadline, expires_at);
    if (dedicated->deadline != NO_DEADLINE)
        m_set_timer_slack(self, g->timer_slack_ns);
    while (!atomic_exchange(&dedicated->is_g_ready, false)) {
        cost_add_wake_sample(m_sleep(self, deadline));
        if (deadline == NO_DEADLINE || dedicated->is_g_ready ||
            clock_now() + self->sleep.timer_slack_ns < deadline)
            continue;
        if (g_unpark(g)) {
            trace(self, TRACE_WAKE, g, 0);
            dedicated->has_reservation_expired = deadline == expires_at;
            break;
        }
        deadline = NO_DEADLINE; // another thread has unparked it
    }
    if (dedicated->reserved_g)
        wake_pending_ms(self->group);
    dedicated_m_cancel_wait(self, g);
    return g;
}
