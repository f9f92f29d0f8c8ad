#include "runtime/sched/spare_spin.h"

#include "runtime/kthread/cpu_pin.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"

// An M often alternates between two kinds of wait, so there is one average for each outcome of the previous
// one.
static int64_t *get_average_wait(struct m *self) {
    return &self->spare_spin.average_wait_ns[self->spare_spin.was_handed_p];
}

void spare_spin_begin_wait(struct m *self) {
    self->spare_spin.began_at = load_relaxed(&self->turn.clock_ns);
}

void spare_spin_end_wait(struct m *self, const struct p *p) {
    int64_t handoff_at = p ? load_relaxed(&p->handoff_at) : 0;
    int64_t *average_ns = get_average_wait(self);
    *average_ns = policy_record_spare_wait(
        *average_ns, handoff_at ? MAX(handoff_at - self->spare_spin.began_at, 1) : NO_DEADLINE);
    self->spare_spin.was_handed_p = handoff_at;
}

// One CPU is kept for the M that will hand off, even while no P runs.
static bool has_free_cpu(const struct group *group) {
    return MAX(idle_get_running_p_count(group), 1) < load_relaxed(&group->cpu_count);
}

void spare_spin(struct m *self, int64_t deadline) {
    struct group *group = self->group;
    int64_t spin_ns = policy_get_spare_spin_ns(*get_average_wait(self));
    int64_t end = MIN(self->spare_spin.began_at + spin_ns, deadline);
    if (!spin_ns || !has_free_cpu(group) || clock_now() >= end ||
        !heuristic_is_enabled(HEURISTIC_SPARE_SPIN) || atomic_exchange(&group->has_spinning_spare, true))
        return;
    heuristic_apply(self, HEURISTIC_SPARE_SPIN);
    cpu_pin_release(self);
    store_relaxed(&self->spare.is_spinning, true);
    int64_t yield_at = 0;
    for (int64_t now; !load_relaxed(&self->sleep.wakeup_futex) && (now = clock_now()) < end; cpu_relax()) {
        if (now < yield_at)
            continue;
        if (!has_free_cpu(group))
            break;
        SYS(sched_yield); // the kernel may have woken the other M on this CPU
        yield_at = now + cost_get_wake_ns() / 4;
    }
    store_relaxed(&self->spare.is_spinning, false);
    store_relaxed(&group->has_spinning_spare, false);
}
