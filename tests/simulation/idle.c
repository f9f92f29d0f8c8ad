// Idle Ps, spinners and the watcher.
#include "tests/simulation/scheduler.h"

// Returns NULL if no P is idle.
struct sim_p *idle_claim_p(struct sim_p *preferred) {
    if (!sim.idle_p_count)
        return NULL;
    struct sim_p *p = preferred && preferred->is_idle ? preferred : sim.ps;
    while (!p->is_idle)
        p++;
    p->is_idle = false;
    sim.idle_p_count--;
    return p;
}

void idle_assign_p(struct sim_p *p) {
    kernel_schedule_event(&p->start, kernel.now + cost_get_wake_ns());
}

void idle_handle_start(void *argument) {
    schedule_next(argument);
}

void idle_wake(void) {
    if (!sim.idle_p_count || sim.spinning_count || sim.fault == FAULT_NO_IDLE_WAKE)
        return;
    struct sim_p *p = idle_claim_p(NULL);
    p->is_spinning = true;
    sim.spinning_count++;
    idle_assign_p(p);
}

bool idle_is_watching(void) {
    return sim.watch.timer.heap;
}

void idle_recheck(void) {
    bool has_work = sim.global.count || is_preempted_queue_ready();
    for (const struct sim_p *p = sim.ps; sim.idle_p_count && !has_work && p < sim.ps + sim.p_count; p++)
        has_work = runq_get_length(&p->runq) || p->inbox.count || (p->runq.next && !idle_is_watching());
    if (has_work)
        idle_wake();
}

static void watch_if_needed(void) {
    bool has_local_wakes = false;
    for (struct sim_p *p = sim.ps; p < sim.ps + sim.p_count; p++) {
        has_local_wakes |= p->local_wake_count > 1 || p->runq.next;
        p->local_wake_count = 0;
    }
    if (has_local_wakes)
        kernel_schedule_event(&sim.watch, kernel.now + WATCH_INTERVAL_NS);
}

static void mark_idle(struct sim_p *p) {
    p->is_idle = true;
    p->runs_long_g = false;
    p->switches_until_clock = 0;
    sim.idle_p_count++;
}

// For a P that has found no work.
void idle_put_p(struct sim_p *p) {
    mark_idle(p);
    if (!idle_is_watching() && !sim.spinning_count)
        watch_if_needed();
}

void idle_handoff_p(struct sim_p *p) {
    mark_idle(p);
    if (p_has_work(p) || p->timers.earliest <= kernel.now)
        idle_assign_p(idle_claim_p(p));
    else
        idle_recheck();
}

// A thief waits for one short tail to see whether the victim switches. Here it looks ahead instead.
struct g *idle_steal_stalled_run_next(void) {
    for (struct sim_p *p = sim.ps; p < sim.ps + sim.p_count; p++) {
        if (p->runq.next &&
            (!p->g || p->g->completion.timer.deadline - kernel.cpu_clock_ns > cost_get_short_tail_ns())) {
            p->switches_until_clock = 0;
            return runq_steal_next(&p->runq);
        }
    }
    return NULL;
}

void idle_handle_watch(void *argument) {
    (void)argument;
    struct g *g = sim.idle_p_count && sim.fault != FAULT_NO_WATCHER ? idle_steal_stalled_run_next() : NULL;
    if (g) {
        struct sim_p *p = idle_claim_p(NULL);
        p->is_spinning = true;
        sim.spinning_count++;
        runq_put(&p->runq, RING_PRIORITY, g, &sim.global);
        schedule_next(p);
    } else if (sim.idle_p_count) {
        watch_if_needed();
    }
}
