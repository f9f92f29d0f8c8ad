#include "runtime/sysmon/rotation.h"

#include "runtime/kthread/ipi.h"
#include "runtime/sched/detach.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/interrupt.h"

static PER_PROCESS uint32_t blocked_m_count;
static PER_PROCESS int64_t blocked_ms_due_at; // a scan of them takes a syscall for each

void rotation_watch_blocked_m(struct m *m) {
    blocked_m_count += !m->detach.blocked_cpu_ns;
    m->detach.blocked_cpu_ns = clock_read_thread_cpu(m->tid) | 1;
}

void rotation_scan_blocked_ms(struct scan *scan) {
    bool is_due = scan->now >= blocked_ms_due_at;
    if (is_due)
        blocked_ms_due_at = scan->now + SCAN_INTERVAL_NS;
    for (struct m *m = m_table.all; is_due && m && blocked_m_count; m = m->next) {
        if (!m->detach.blocked_cpu_ns)
            continue;
        int64_t cpu_ns = clock_read_thread_cpu(m->tid) | 1;
        struct g *g = m->role == M_DEAD ? NULL : m->g;
        // An M that has entered the scheduler since has noticed for itself.
        if (g && (cpu_ns == m->detach.blocked_cpu_ns || m_is_blocked(m))) {
            m->detach.blocked_cpu_ns = cpu_ns;
            if (m->ownership.requests & REQUEST_P_RETAKEN)
                continue;
        }
        if (g)
            interrupt_running_g(scan->sysmon, g, PENDING_MIGRATE);
        m->detach.blocked_cpu_ns = 0;
        blocked_m_count--;
    }
    if (blocked_m_count)
        scan_repeat_by(scan, blocked_ms_due_at);
}

static void rotate_slot(struct scan *scan, struct m *_Atomic *slot, bool must_stop) {
    struct m *m = *slot;
    struct g *g = m ? m->g : NULL;
    if (!g || g->m != m)
        return;
    int64_t cpu_ns = clock_read_thread_cpu(m->tid);
    bool has_run = cpu_ns != m->detach.rotated_cpu_ns;
    m->detach.rotated_cpu_ns = cpu_ns;
    if (!has_run && m_is_in_syscall(m) && m_is_blocked(m))
        detach_free_slot(scan->sysmon, m, slot);
    else if (has_run && (must_stop ? scan->now - m->turn.clock_ns >= cost_get_long_turn_ns()
                                   : cpu_ns - m->cpu_time.charged_ns >= LONG_SLICE_NS))
        interrupt_running_g(scan->sysmon, g, must_stop ? PENDING_PREEMPT | PENDING_MIGRATE : PENDING_PREEMPT);
}

// Returns true if any slot is in use.
static bool rotate_slots(struct scan *scan, struct group *group, bool is_due) {
    bool has_detached_m = false;
    for (uint32_t i = 0, count = group->allocated_p_count; i < count; i++) {
        for (uint32_t index = 0; index < DETACH_SLOTS_PER_P; index++) {
            struct m *_Atomic *slot = &group->ps[i]->detach_slots[index];
            has_detached_m |= load_relaxed(slot) != NULL;
            if (is_due && load_relaxed(slot))
                rotate_slot(scan, slot, !group_detaches_long_gs(group));
        }
    }
    return has_detached_m;
}

static void update_saturation(struct scan *scan, struct group *group, uint32_t queue_length) {
    if (scan->now - group->sampled_at < SCAN_INTERVAL_NS / 2)
        return;
    // The queues were empty for as long as sysmon had no reason to scan.
    if (scan->now - group->sampled_at > 8 * LONG_SLICE_NS)
        group->average_queue_length = 0;
    group->sampled_at = scan->now;
    group->average_queue_length =
        policy_record_queue_length(group->average_queue_length, queue_length, group_get_p_count(group));
    bool is_saturated =
        policy_is_saturated(group->average_queue_length, group_get_p_count(group), group->is_saturated);
    if (is_saturated != group->is_saturated)
        group->is_saturated = is_saturated;
}

void rotation_scan(struct scan *scan, struct group *group, uint32_t queue_length) {
    update_saturation(scan, group, queue_length);
    bool has_preempted_g = shared_queue_get_length(&group->preempted);
    bool needs_rotation = has_preempted_g || group->is_out_of_slots || !group_detaches_long_gs(group);
    bool is_due = needs_rotation && scan->now - group->rotated_at >= 2 * LONG_SLICE_NS;
    bool has_detached_m = rotate_slots(scan, group, is_due);
    if (is_due) {
        group->rotated_at = scan->now;
        if (group->is_out_of_slots)
            group->is_out_of_slots = false;
    }
    if (has_preempted_g)
        idle_recheck(scan->sysmon, group);
    if (has_preempted_g || (needs_rotation && has_detached_m))
        scan_repeat_by(scan, MAX(group->rotated_at + 2 * LONG_SLICE_NS, scan->now + SCAN_INTERVAL_NS));
    if (group->is_saturated)
        scan_repeat_by(scan, scan->now + SCAN_INTERVAL_NS);
    scan->has_running_p |= has_detached_m;
}

// A syscall that cannot restart is repeated on its M, and is interrupted only once so that its timeout can
// expire. An IPI that arrived just before the M entered the kernel has interrupted nothing.
static bool may_interrupt_call(const struct m *m) {
    const struct g *g = m->g;
    return g && m_is_in_syscall(m) &&
           (!(g->pending_work & PENDING_VACATE_M) || m->call.count == m->call.vacated_at_count);
}

// The interrupted syscall restarts after the G has been queued.
static void vacate_blocked_m(const struct group *group) {
    struct m *chosen = NULL;
    for (struct m *m = NULL; (m = m_get_next(m));)
        if (m->role == M_SHARED && m->group == group && may_interrupt_call(m) &&
            (!chosen || m->turn.clock_ns < chosen->turn.clock_ns))
            chosen = m;
    struct g *g = chosen ? chosen->g : NULL;
    if (!g)
        return;
    chosen->call.vacated_at_count = chosen->call.count;
    chosen->call.must_vacate = true;
    g->pending_work |= PENDING_VACATE_M;
    ipi_send(chosen);
}

// A limit that the user has set on the Ms is documented to make blocking calls wait, so only a refusal by the
// kernel interrupts them.
void rotation_handle_m_shortage(struct scan *scan, struct group *group) {
    group->average_queue_length = policy_get_max_queue_length(group_get_p_count(group));
    group->sampled_at = scan->now;
    group->is_saturated = true;
    if (m_was_recently_refused())
        vacate_blocked_m(group);
}
