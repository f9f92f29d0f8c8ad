// Switches Gs in and out, and updates their histories once per batch of turns.
#include "tests/simulation/scheduler.h"

static uint32_t count_runnable_gs(const struct sim_p *p) {
    uint32_t shared_count = sim.global.count + sim.preempted.count;
    return 1 + runq_get_length(&p->runq) + (shared_count ? shared_count / sim.p_count + 1 : 0);
}

void turn_begin_batch(struct sim_p *p, const struct sim_g *g) {
    p->clock_ns = kernel.now;
    p->batch_service_ns = 0;
    p->turn_count = 0;
    p->runnable_count = count_runnable_gs(p);
    p->runs_long_g = g->g.switch_flags & SWITCH_LONG_TURNS && !runq_has_work(&p->runq);
    p->switches_until_clock = g->g.switch_flags ? 0 : policy_get_batch_size(p->average_turn_ns) - 1;
}

static void claim_detach_slot(struct sim_g *g) {
    for (g->detach_slot = sim.detach_slots; *g->detach_slot;)
        g->detach_slot++;
    *g->detach_slot = g;
    sim.detached_count++;
}

static void release_detach_slot(struct sim_g *g) {
    *g->detach_slot = NULL;
    g->detach_slot = NULL;
    sim.detached_count--;
}

void turn_switch_in(struct sim_g *g, struct sim_p *p) {
    measure_wait_end(g);
    g->p = p;
    if (p) {
        p->g = g;
        p->turn_count++;
        g->last_p = p;
    } else {
        claim_detach_slot(g);
    }
    g->started_at = kernel.now;
    g->started_at_cpu_ns = kernel.cpu_clock_ns;
    g->first_wake_at = 0;
    kernel_start_thread(&g->completion, g->remaining_ns);
}

static void end_batch(struct sim_g *g, int64_t service_ns, bool is_preempted) {
    struct sim_p *p = g->p;
    struct g_history *history = &g->g.history;
    int64_t turn_ns = p ? service_ns / p->turn_count : service_ns;
    if (p)
        p->average_turn_ns = policy_average(p->average_turn_ns, MIN(turn_ns, 2 * cost_get_long_turn_ns()));
    if (is_preempted)
        policy_record_preemption(history, service_ns);
    else
        policy_record_turn(history, turn_ns);
    if (g->first_wake_at)
        policy_record_tail(history, kernel.now - g->first_wake_at);
    policy_record_service(history, kernel.now, service_ns,
                          p ? MIN(count_runnable_gs(p), p->runnable_count) : 1);
    g->g.switch_flags = (policy_has_long_turns(history) ? SWITCH_LONG_TURNS : 0) |
                        (policy_needs_own_batch(history) ? SWITCH_OWN_BATCH : 0) |
                        (policy_wakes_eagerly(history) ? SWITCH_WAKES_EAGERLY : 0);
}

// Returns the CPU time of the batch so far. The G's thread has already stopped.
int64_t turn_switch_out(struct sim_g *g, bool is_preempted) {
    struct sim_p *p = g->p;
    int64_t service_ns = kernel.cpu_clock_ns - g->started_at_cpu_ns;
    g->service_ns += service_ns;
    if (p) {
        p->batch_service_ns += service_ns;
        service_ns = p->batch_service_ns;
        p->g = NULL;
    }
    if (!p || !p->switches_until_clock)
        end_batch(g, service_ns, is_preempted);
    if (!p)
        release_detach_slot(g);
    g->p = NULL;
    return service_ns;
}

// The G keeps running, and its P is handed off.
void turn_detach(struct sim_g *g) {
    struct sim_p *p = g->p;
    p->g = NULL;
    g->p = NULL;
    claim_detach_slot(g);
    idle_handoff_p(p);
}
