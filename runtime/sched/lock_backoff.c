// Ps that contend for one short lock spend their time moving its cache line, and together do less than one
// would alone. So a P that keeps finding the same lock taken pauses for an exponentially growing time.
#include "runtime/kthread/m_sleep.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"

NOINLINE void sched_note_lock_contention(struct m *self, const void *address) {
    struct m_contention *last = &self->contention;
    if (self->role != M_SHARED || idle_get_running_p_count(self->group) < 2)
        return;
    int64_t now = clock_now();
    bool is_futile = address == last->address && policy_is_contention_futile(now - last->collided_at) &&
                     heuristic_apply(self, HEURISTIC_LOCK_BACKOFF);
    last->pause_ns = policy_get_lock_pause_ns(last->pause_ns, is_futile);
    int64_t end = now + last->pause_ns;
    if (is_futile && last->pause_ns > cost_get_wake_ns() && !sched_has_waiting_work(self)) {
        m_sleep(self, end + self->sleep.timer_slack_ns);
        now = clock_now();
    }
    for (; is_futile && now < end; now = clock_now())
        cpu_relax();
    last->address = address;
    last->collided_at = now;
}

// The P must also be idle for sched_hand_off_lock to use it.
NOINLINE void sched_note_lost_lock(struct m *self) {
    struct p *p = p_enter(self);
    if (p && !self->turn.switches_until_clock)
        p->average_idle_ns = policy_get_max_idle_ns();
    p_leave(self);
}
