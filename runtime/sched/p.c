#include "runtime/sched/p.h"

#include "runtime/kthread/ipi.h"
#include "runtime/sched/group.h"

static void forget_p(struct m *self) {
    store_relaxed(&self->ownership.p, NULL);
    self->turn.switches_until_clock = 0;
}

// A stall that ends soon after the steal was an interrupt, and not a waker that kept running.
static void handle_stolen_run_next(struct m *self) {
    int64_t now = clock_now();
    if (now - load_relaxed(&self->ownership.stolen_at) < cost_get_wake_ns())
        return;
    store_relaxed(&self->group->watched_ns, 0);
    self->turn.wakes_eagerly = true;
    if (!self->turn.first_wake_at)
        self->turn.first_wake_at = now - WATCH_INTERVAL_NS;
}

COLD void p_handle_requests(struct m *self) {
    uint32_t requests = atomic_exchange(&self->ownership.requests, 0);
    self->turn.switches_until_clock = 0;
    if (requests & REQUEST_P_RETAKEN) {
        forget_p(self);
        self->detach.slot = self->detach.granted_slot;
    }
    if (requests & REQUEST_EAGER_WAKE)
        handle_stolen_run_next(self);
}

void p_acquire(struct m *self, struct p *p) {
    DEBUG_ASSERT(!p_get_current(self) && !self->detach.slot && p->group == self->group);
    store_relaxed(&self->ownership.p, p);
    self->ownership.last_p = p;
    store_relaxed(&self->turn.clock_switch_count, load_relaxed(&p->switch_count));
    store_relaxed(&p->m, self);
    store_release(&p->state, P_RUNNING);
}

struct p *p_release(struct m *self) {
    struct p *p = p_get_current(self);
    forget_p(self);
    store_relaxed(&p->m, NULL);
    store_relaxed(&p->runs_long_g, false);
    return p;
}

bool p_retake(struct p *p, struct m *m, struct m *_Atomic *granted_slot, bool only_in_syscall) {
    _Atomic uint32_t *requests = &m->ownership.requests;
    if (*requests & REQUEST_P_RETAKEN) // of an earlier P, so `granted_slot` may still be in use
        return false;
    m->detach.granted_slot = granted_slot;
    *requests |= REQUEST_RETAKE;
    ipi_fence_all();
    chaos_inject_delay();
    bool can_retake =
        !m->ownership.is_using_p && m->ownership.p == p && (!only_in_syscall || m_is_in_syscall(m));
    for (uint32_t old = *requests; old & REQUEST_RETAKE;) {
        uint32_t new = (old & ~(uint32_t)REQUEST_RETAKE) | (can_retake ? REQUEST_P_RETAKEN : 0);
        if (!compare_swap(requests, &old, new))
            continue;
        if (can_retake) {
            p->m = NULL;
            p->runs_long_g = false;
        }
        return can_retake;
    }
    return false;
}

// As in the kernel, timers are ordered by their latest time, and those whose slack covers `now` fire with
// them.
void p_expire_timers(struct p *p, int64_t now, struct g_list *ready) {
    lock_acquire(&p->timers.lock, RANK_TIMER_HEAP);
    while (p->timers.root) {
        struct g *g = container_of(p->timers.root, struct g, timer);
        if (!timer_pop_due(&p->timers, now + g->timer_slack_ns))
            break;
        g_unpark_into(g, ready);
    }
    lock_release(&p->timers.lock);
}
