// sysmon's scan, and preemption. Here sysmon never stops scanning, and takes no CPU time.
#include "tests/simulation/scheduler.h"

static bool keeps_p_busy(struct sim_p *p, const struct sim_g *g) {
    schedule_refill(p);
    return g->g.switch_flags & SWITCH_LONG_TURNS && detaches_long_gs() ? has_free_detach_slot()
                                                                       : !p_has_work(p);
}

static void preempt_g(struct sim_g *g) {
    struct sim_p *p = g->p;
    if (p)
        p->switches_until_clock = 0;
    g->remaining_ns = kernel_stop_thread(&g->completion);
    int64_t service_ns = turn_switch_out(g, true);
    if (p ? keeps_p_busy(p, g) : detaches_long_gs() && !sim.preempted.count) {
        if (p)
            turn_begin_batch(p, g);
        turn_switch_in(g, p);
        if (p && g->g.switch_flags & SWITCH_LONG_TURNS && detaches_long_gs())
            turn_detach(g);
        return;
    }
    measure_queued(g);
    shared_queue_put(&sim.preempted, RANK_GLOBAL_QUEUE, &g->g);
    if (!p) {
        schedule_next_without_p(g->last_p);
    } else {
        uint32_t short_count = runq_get_length(&p->runq) + !!p->runq.next;
        int64_t delay_ns =
            policy_get_preempted_delay(service_ns, short_count, sim.preempted.count, sim.p_count);
        p->preempted_due_at =
            kernel.now + !!short_count + (sim.fault == FAULT_NO_PREEMPTED_DELAY ? 0 : delay_ns);
        schedule_next(p);
    }
    idle_recheck();
}

// The signal takes one wake latency to arrive.
void sysmon_request_preemption(struct sim_p *p) {
    if (p->runs_long_g)
        kernel_schedule_event(&p->preemption, kernel.now + cost_get_wake_ns());
}

void sysmon_handle_preemption(void *argument) {
    struct sim_p *p = argument;
    if (p->g && p->runs_long_g)
        preempt_g(p->g);
}

// Returns true if it has retaken a P on which Gs were waiting.
static bool handle_stall(struct sim_p *p) {
    bool has_work = p_has_work(p);
    if (detaches_long_gs() && has_free_detach_slot()) {
        turn_detach(p->g);
        return has_work;
    }
    if (!detaches_long_gs() && p_has_short_work(p) && sim.idle_p_count) {
        idle_wake();
        return false;
    }
    int64_t preempt_at = policy_get_preemption_time(p->clock_ns, detaches_long_gs() || p_has_short_work(p),
                                                    has_work, p->timers.earliest);
    if (preempt_at <= kernel.now) {
        preempt_g(p->g);
    } else {
        p->runs_long_g = true;
        kernel_schedule_event(&sim.scan, preempt_at);
    }
    return false;
}

static void update_saturation(uint32_t queue_length) {
    if (kernel.now - sim.sampled_at < SCAN_INTERVAL_NS / 2 || sim.fault == FAULT_NO_SATURATION)
        return;
    sim.sampled_at = kernel.now;
    sim.average_queue_length =
        policy_record_queue_length(sim.average_queue_length, queue_length, sim.p_count);
    sim.is_saturated = policy_is_saturated(sim.average_queue_length, sim.p_count, sim.is_saturated);
}

static void rotate_slots(void) {
    bool must_stop = !detaches_long_gs();
    if (!(sim.preempted.count || must_stop) || kernel.now - sim.rotated_at < 2 * LONG_SLICE_NS ||
        sim.fault == FAULT_NO_ROTATION)
        return;
    sim.rotated_at = kernel.now;
    for (uint32_t i = 0; i < DETACH_SLOTS_PER_P * sim.p_count; i++) {
        struct sim_g *g = sim.detach_slots[i];
        if (g && (must_stop ? kernel.now - g->started_at >= cost_get_long_turn_ns()
                            : kernel.cpu_clock_ns - g->started_at_cpu_ns >= LONG_SLICE_NS))
            preempt_g(g);
    }
}

void sysmon_handle_scan(void *argument) {
    (void)argument;
    bool has_found_stall = false;
    uint32_t queue_length = sim.global.count;
    sim.scan_interval_ns = policy_get_scan_interval_ns(sim.scan_interval_ns, false);
    for (struct sim_p *p = sim.ps; p < sim.ps + sim.p_count; p++) {
        queue_length += runq_get_length(&p->runq) + p->inbox.count;
        if (!p->g)
            continue;
        int64_t stall_ns = policy_get_stall_ns(&p->g->g.history, sim.scan_interval_ns, false);
        if (kernel.now - p->clock_ns >= stall_ns)
            p->switches_until_clock = 0;
        if (kernel.now - p->g->started_at >= stall_ns)
            has_found_stall |= handle_stall(p);
    }
    update_saturation(queue_length);
    rotate_slots();
    if (sim.preempted.count)
        idle_recheck();
    if (has_found_stall)
        sim.scan_interval_ns = policy_get_scan_interval_ns(sim.scan_interval_ns, true);
    kernel_schedule_event(&sim.scan, kernel.now + sim.scan_interval_ns);
}
