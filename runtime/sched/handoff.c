#include "runtime/sched/handoff.h"

#include <errno.h>

#include "runtime/kthread/cpu_pin.h"
#include "runtime/kthread/ipi.h"
#include "runtime/kthread/m_sleep.h"
#include "runtime/kthread/syscall_proxy.h"
#include "runtime/sched/call_history.h"
#include "runtime/sched/cpu_time.h"
#include "runtime/sched/detach.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/turn.h"

bool sched_has_waiting_work(const struct m *self) {
    const struct p *p = load_relaxed(&self->ownership.p);
    return p && p_has_work(p);
}

bool handoff_p_for_syscall(struct m *self, struct p *p, long number, int64_t began_at, bool is_leaving_cpu) {
    bool has_work = p_has_work(p);
    if (has_work) {
        store_relaxed(&p->handoff_at, began_at);
        trace(self, TRACE_HANDOFF, NULL, (uint32_t)number | p->id << 16);
    }
    bool is_done = idle_handoff_p(self, p, is_leaving_cpu);
    if (has_work && is_done) {
        stats_count_handoff(&p->stats, number);
        p->handoff_count++;
    } else if (has_work) {
        store_relaxed(&p->handoff_at, 0);
        trace(self, TRACE_HANDOFF_FAILED, NULL, p->id);
    }
    return is_done;
}

static NOINLINE void prepare_to_block(struct m *self, struct g *g, long number, bool is_leaving_cpu) {
    if (load_relaxed(&self->dedicated.locked_g) == g && !m_has_p(self))
        return;
    struct p *p = p_enter(self);
    turn_end(self, g, false);
    detach_release_slot(self);
    if (p && !handoff_p_for_syscall(self, p_release(self), number, load_relaxed(&self->turn.clock_ns),
                                    is_leaving_cpu)) {
        p_acquire(self, p);
        turn_request_monitoring(p, load_relaxed(&self->turn.clock_ns));
    }
    p_leave(self);
}

static void enter_syscall(struct m *self, struct g *g, long number, unsigned flags) {
    trace(self, TRACE_SYSCALL, g, (uint32_t)number);
    if (flags & CALL_BLOCKS || chaos_should_inject())
        prepare_to_block(self, g, number, (flags & CALL_BLOCKS_BRIEFLY) == CALL_BLOCKS);
    m_set_timer_slack(self, g->timer_slack_ns);
    store_relaxed(&self->call.number, number);
    store_relaxed(&self->call.count, load_relaxed(&self->call.count) + 1);
    self->ipi.was_received = false;
    ipi_drain_and_set_state(self, M_STATE_IN_SYSCALL);
}

void handoff_enter(struct g *g, bool blocks, long number) {
    struct m *self = load_relaxed(&g->m);
    cpu_pin_release(self);
    enter_syscall(self, g, number, blocks ? CALL_BLOCKS_BRIEFLY : CALL_MAY_BLOCK);
}

// The M has blocked, or has lost its P or its detach slot.
static NOINLINE void resume_after_blocking(struct m *self, struct g *g) {
    struct g *locked_g = self->dedicated.locked_g;
    if (locked_g == g) {
        self->turn.is_clock_current = false;
        return;
    }
    // An M that lost its P without having predicted it may have been in a series of syscalls that use the
    // CPU.
    bool was_long_turn = !self->turn.is_clock_current && turn_end(self, g, true) >= cost_get_slice_ns();
    int64_t now = clock_now();
    // A short wait cannot be told from CPU time without a syscall, and is left uncharged.
    if (g->switch_flags & SWITCH_EXACT_CPU ||
        now - load_relaxed(&self->cpu_time.charged_until) >= cost_get_slice_ns())
        cpu_time_charge(self, g, now, true);
    if (locked_g || self->call.must_vacate ||
        !(p_get_current(self) || detach_acquire_slot(self) || idle_acquire_p(self)))
        g->pending_work |= was_long_turn ? PENDING_MIGRATE | PENDING_PREEMPT : PENDING_MIGRATE;
    turn_begin(self, g, now);
}

// Returns true if sysmon has retaken the P.
static bool exit_syscall(struct m *self, struct g *g) {
    ipi_exit_syscall(self);
    chaos_inject_delay(); // any earlier, its sleep would count as the syscall blocking
    store_relaxed(&self->call.began_at, 0);
    bool had_p = m_has_p(self);
    struct p *p = p_enter(self);
    trace(self, TRACE_SYSCALL_END, g, 0);
    if (unlikely(self->turn.is_clock_current || (!p && !detach_has_slot(self))))
        resume_after_blocking(self, g);
    p_leave(self);
    return had_p && !p;
}

void handoff_exit(struct g *g) {
    exit_syscall(load_relaxed(&g->m), g);
}

bool handoff_must_leave_first_m(struct g *g) {
    if (likely(load_relaxed(&g->m) != m_table.first || !g->slot) ||
        load_relaxed(&group_table.first_m_use) == FIRST_M_NEEDED)
        return false;
    g->pending_work |= PENDING_VACATE_M;
    return true;
}

long handoff_call(struct g *g, unsigned flags, long number, const long arg[6]) {
    struct m *self = load_relaxed(&g->m);
    if (unlikely(self->proxy.is_enabled) && !syscall_proxy_allows_direct_call(self, number, arg))
        return -EPERM;
    if (!(flags & (CALL_UNINTERRUPTIBLE | CALL_IN_PROGRESS)) && handoff_must_leave_first_m(g))
        return SYS_NOT_STARTED;
    struct call_prediction prediction = {0};
    if (!(flags & CALL_BLOCKS) && m_has_p(self))
        prediction = call_history_predict(self, g, number, (unsigned long)arg[0]);
    bool is_timed = prediction.will_block || (prediction.should_time && sched_has_waiting_work(self));
    enter_syscall(self, g, number, prediction.will_block ? flags | CALL_BLOCKS_BRIEFLY : flags);
    int64_t began_at = is_timed ? clock_now() : 0;
    store_relaxed(&self->call.began_at, began_at);

    // An M that another G has claimed must not block for this one.
    bool is_interruptible = !(flags & CALL_UNINTERRUPTIBLE);
    const struct g *locked_g = self->dedicated.locked_g;
    bool is_claimed = unlikely(locked_g) && locked_g != g;
    long result =
        is_interruptible && is_claimed
            ? SYS_NOT_STARTED
            : sys_interruptible(&g->pending_work, is_interruptible ? PENDING_SIGNAL : 0, number, arg);

    int64_t duration_ns = is_timed ? clock_now() - began_at : 0;
    bool was_retaken = exit_syscall(self, g);
    if (prediction.counter && (is_timed || was_retaken) && result != SYS_NOT_STARTED)
        call_history_record(self, prediction.counter, duration_ns, was_retaken);
    if (is_claimed)
        g->pending_work |= PENDING_MIGRATE;
    return result;
}
