#include "runtime/sysmon/scan.h"

#include "runtime/kthread/cpu_pin.h"
#include "runtime/kthread/ipi.h"
#include "runtime/sched/detach.h"
#include "runtime/sched/handoff.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/interrupt.h"
#include "runtime/sched/netpoll.h"
#include "runtime/sched/spare.h"
#include "runtime/sched/wake.h"
#include "runtime/sysmon/rotation.h"

static void expire_timers(struct scan *scan, struct p *p) {
    struct g_list ready = {0};
    if (p_get_timer_deadline(p) <= scan->now)
        p_expire_timers(p, scan->now, &ready);
    wake_queue_remotely(scan->sysmon, &ready);
}

static void scan_retired_p(struct scan *scan, struct p *p) {
    struct g_list gs = shared_queue_take(&p->inbox, RANK_INBOX, UINT32_MAX);
    wake_queue_remotely(scan->sysmon, &gs);
    expire_timers(scan, p);
    scan_repeat_by(scan, p_get_timer_deadline(p));
}

static void scan_idle_p(struct scan *scan, struct p *p) {
    int64_t timer_deadline = spare_waits_for_timers(p) ? NO_DEADLINE : p_get_timer_deadline(p);
    bool has_work = runq_has_work(&p->runq) || shared_queue_get_length(&p->inbox) ||
                    (group_has_shared_work(p->group) && idle_needs_spinner(p->group));
    bool needs_poller = netpoll_needs_waiter(p->group) && !idle_get_running_p_count(p->group);
    if (!has_work && !needs_poller && timer_deadline - scan->now > SCAN_INTERVAL_NS) {
        scan_repeat_by(scan, timer_deadline == NO_DEADLINE ? NO_DEADLINE : timer_deadline - SCAN_INTERVAL_NS);
    } else if (idle_claim_p(p) && !spare_assign_p(scan->sysmon, p, 0)) {
        idle_put_p(p);
        expire_timers(scan, p);
        rotation_handle_m_shortage(scan, p->group);
        scan_repeat_by(scan, scan->now + SCAN_INTERVAL_NS);
    }
}

// Whether the M has been in one turn for longer than the policy allows.
static bool is_stalled(struct scan *scan, struct p *p, struct m *m, const struct g *g) {
    uint64_t switch_count = load_relaxed(&p->switch_count);
    bool has_switched = switch_count != p->scanned_switch_count;
    p->scanned_switch_count = switch_count;
    if (scan->now - load_relaxed(&m->turn.clock_ns) <
        policy_get_stall_ns(&g->history, scan->interval_ns, scan->was_stall_blocked))
        return chaos_should_inject();
    // Only the first turn of a batch has a known start. For a later one, see whether it lasts a little
    // longer.
    m->ownership.requests |= REQUEST_SLOW_PATH;
    if (!has_switched || switch_count - load_relaxed(&m->turn.clock_switch_count) <= 1)
        return true;
    scan_repeat_by(scan, scan->now + 2 * cost_get_wake_ns());
    return false;
}

// Returns false if the M has entered the scheduler, or has left its syscall although `only_in_syscall` is
// set. An M that makes one short syscall after another always does, so PENDING_PREEMPT is then set on its G.
static bool retake_p(struct scan *scan, struct p *p, struct m *m, struct m *_Atomic *slot,
                     bool only_in_syscall) {
    bool is_in_syscall = m_is_in_syscall(m);
    int64_t began_at = m->call.began_at;
    int64_t turn_began_at = m->turn.clock_ns;
    if (!p_retake(p, m, slot, only_in_syscall)) {
        struct g *g = m->g;
        if (g && m->turn.clock_ns == turn_began_at)
            g->pending_work |= PENDING_PREEMPT;
        return false;
    }
    cpu_pin_release(m);
    bool has_work = p_has_work(p);
    p->detach_count += !is_in_syscall;
    bool is_done = is_in_syscall ? handoff_p_for_syscall(scan->sysmon, p, m->call.number,
                                                         began_at ? began_at : turn_began_at, false)
                                 : idle_handoff_p(scan->sysmon, p, false);
    if (!is_done)
        idle_abandon_p(p);
    // An M that the kernel has merely preempted starts no burst of scans.
    if (has_work && !scan->has_found_stall) {
        const struct g *g = m->g;
        scan->was_stall_blocked = m_is_blocked(m);
        scan->has_found_stall = scan->was_stall_blocked || (g && policy_may_run_long(&g->history));
    }
    return true;
}

// For an M that may not keep running without its P. If it is blocked, its G stops as soon as it runs again.
static void preempt_or_retake(struct scan *scan, struct p *p, struct m *m, struct g *g) {
    bool is_in_syscall = m_is_in_syscall(m);
    if (is_in_syscall && !group_detaches_long_gs(p->group)) {
        // Most syscalls of a G with long turns are about to return, which is cheaper than a hand-off.
        if (g->switch_flags & SWITCH_LONG_TURNS &&
            !(atomic_fetch_or(&g->pending_work, PENDING_PREEMPT) & PENDING_PREEMPT))
            scan_repeat_by(scan, scan->now + 2 * cost_get_wake_ns());
        else
            retake_p(scan, p, m, NULL, true);
    } else if (ipi_is_stalled(m) && g->pending_work & PENDING_PREEMPT) {
        // The M cannot return to the program without taking the IPI, and may not return for long: with a
        // signal pending, a page fault inside a syscall spins until userfaultfd resolves it.
        retake_p(scan, p, m, NULL, false);
    } else if (!m_is_blocked(m)) {
        p->runs_long_g = false;
        interrupt_running_g(scan->sysmon, g, PENDING_PREEMPT);
    } else if (retake_p(scan, p, m, NULL, is_in_syscall) && !is_in_syscall) {
        rotation_watch_blocked_m(m);
    }
}

static void handle_stall(struct scan *scan, struct p *p, struct m *m, struct g *g) {
    struct group *group = p->group;
    bool detaches = group_detaches_long_gs(group) && !m->dedicated.locked_g;
    struct m *_Atomic *slot = detaches ? detach_claim_slot(m, p) : NULL;
    if (slot) {
        if (!retake_p(scan, p, m, slot, false))
            detach_free_slot(scan->sysmon, m, slot);
        return;
    }
    bool needs_poll_waiter = netpoll_needs_waiter(group);
    bool has_short_work = runq_has_work(&p->runq) || shared_queue_get_length(&p->inbox) ||
                          shared_queue_get_length(&group->global);
    bool must_stop =
        detaches || m_is_in_syscall(m) || m->dedicated.locked_g || p->index >= group_get_p_count(group);
    if (!must_stop && has_short_work && idle_has_p(group) && m_can_start_shared()) {
        idle_wake(scan->sysmon, group);
        return;
    }
    // During a burst of stalls, an M is likely to be blocked like the previous one.
    if (!must_stop && has_short_work && scan->was_stall_blocked && scan->interval_ns < SCAN_INTERVAL_NS &&
        m_is_blocked(m)) {
        if (retake_p(scan, p, m, NULL, false))
            rotation_watch_blocked_m(m);
        return;
    }
    int64_t preempt_at =
        policy_get_preemption_time(m->turn.clock_ns, must_stop || has_short_work,
                                   needs_poll_waiter || p_has_work(p), p_get_timer_deadline(p));
    if (preempt_at <= scan->now) {
        // Among long queues, one more scan interval matters less than the cost of a signal. Most Gs make a
        // syscall before then.
        bool is_urgent = must_stop || !group->is_saturated || p_get_timer_deadline(p) <= scan->now;
        if (is_urgent || atomic_fetch_or(&g->pending_work, PENDING_PREEMPT) & PENDING_PREEMPT)
            preempt_or_retake(scan, p, m, g);
        scan_repeat_by(scan, scan->now + SCAN_INTERVAL_NS);
        return;
    }
    p->runs_long_g = true;
    if (needs_poll_waiter)
        spare_wake_to_poll(scan->sysmon, group);
    scan_repeat_by(scan, preempt_at);
}

static void scan_running_p(struct scan *scan, struct p *p) {
    struct m *m = p->m;
    struct g *g = m ? m->g : NULL;
    scan->has_running_p = true;
    bool is_stall =
        g && (is_stalled(scan, p, m, g) || (p->runs_long_g && p_get_timer_deadline(p) <= scan->now));
    if (is_stall && p->runq.next && group_get_p_count(p->group) == 1)
        store_relaxed(&g->stalled_at_ms, load_relaxed(&clock_coarse_ms));
    if (is_stall)
        handle_stall(scan, p, m, g);
    int64_t timer_deadline = p_get_timer_deadline(p);
    if (p->state == P_IDLE)
        return;
    if (p->is_monitored || p_has_work(p) || netpoll_needs_waiter(p->group))
        scan_repeat_by(scan, scan->now + scan->interval_ns);
    if (p->runs_long_g && timer_deadline > scan->now)
        scan_repeat_by(scan, timer_deadline);
    else
        scan_repeat_by(scan, MAX(timer_deadline, scan->now + scan->interval_ns));
}

void scan_group(struct scan *scan, struct group *group) {
    uint32_t queue_length = shared_queue_get_length(&group->global);
    for (uint32_t i = 0, count = group->allocated_p_count; i < count; i++) {
        struct p *p = group->ps[i];
        queue_length += p_get_queue_length(p);
        // A P that keeps asking to be monitored is cheaper to scan periodically than to arm the timer for.
        uint32_t request_count = load_relaxed(&p->monitor_request_count);
        if (request_count - p->scanned_request_count > 1)
            scan_repeat_by(scan, scan->now + SCAN_INTERVAL_NS);
        p->scanned_request_count = request_count;
        if (p->state == P_RETIRED)
            scan_retired_p(scan, p);
        else if (p->state == P_IDLE)
            scan_idle_p(scan, p);
        else
            scan_running_p(scan, p);
    }
    rotation_scan(scan, group, queue_length);
}
