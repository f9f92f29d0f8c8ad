// Chooses the next G for a P.
#include "tests/simulation/scheduler.h"

static void expire_timers(struct sim_p *p, int64_t now, struct g_list *ready) {
    for (struct timer *timer; (timer = timer_pop_due(&p->timers, now));) {
        struct sim_g *g = container_of(timer, struct sim_g, g.timer);
        timer_cancel(&g->wait_end.timer);
        g_list_push(ready, &g->g);
    }
}

// Returns true if it has queued any G.
bool schedule_refill(struct sim_p *p) {
    struct g_list gs = shared_queue_take(&p->inbox, RANK_INBOX, UINT32_MAX);
    expire_timers(p, kernel.now, &gs);
    bool has_queued = gs.count;
    wake_queue_locally(p, &gs);
    if (runq_get_ring_length(&p->runq, RING_NORMAL) < RING_SLOT_COUNT / 2) {
        gs = shared_queue_take(&sim.global, RANK_GLOBAL_QUEUE,
                               policy_get_global_batch(sim.global.count, sim.p_count));
        has_queued |= gs.count != 0;
        for (struct g *g; (g = g_list_pop(&gs));)
            runq_put(&p->runq, RING_NORMAL, g, &sim.global);
    }
    return has_queued;
}

static struct g *take_local(struct sim_p *p) {
    struct g *g = policy_skips_run_next(&p->runq) ? NULL : runq_take_next(&p->runq);
    if (!g)
        g = runq_take(&p->runq, RING_PRIORITY);
    return g ? g : runq_take(&p->runq, RING_NORMAL);
}

static struct g *take_normal(struct sim_p *p) {
    uint32_t ring_length = runq_get_ring_length(&p->runq, RING_NORMAL);
    if (sim.global.count && ring_length && sim.fault != FAULT_GLOBAL_QUEUE_BEHIND_FULL_RING &&
        policy_is_global_queue_due(&p->global_credit, sim.global.count, ring_length, sim.p_count))
        return shared_queue_take(&sim.global, RANK_GLOBAL_QUEUE, 1).head;
    return runq_take(&p->runq, RING_NORMAL);
}

static void requeue_chained_g(struct sim_p *p, struct g *g) {
    if (sim.global.count && policy_bypasses_ring(runq_get_ring_length(&p->runq, RING_NORMAL)) &&
        sim.fault != FAULT_REPEATED_SPILLS)
        shared_queue_put(&sim.global, RANK_GLOBAL_QUEUE, g);
    else
        runq_put(&p->runq, RING_NORMAL, g, &sim.global);
}

static struct g *take_by_service(struct sim_p *p) {
    struct g *g = NULL;
    if (sim.fault != FAULT_NORMAL_RING_NEVER_DUE &&
        policy_is_normal_ring_due(&p->ring_service, &p->runq, kernel.now)) {
        g = take_normal(p);
        struct g *chained_g = g ? runq_take_next(&p->runq) : NULL;
        if (chained_g)
            requeue_chained_g(p, chained_g);
        if (!g && sim.fault != FAULT_RUN_NEXT_BEHIND_PRIORITY_RING)
            g = runq_take_next(&p->runq);
    }
    if (!g)
        g = runq_take(&p->runq, RING_PRIORITY);
    if (!g)
        g = runq_take_next(&p->runq);
    if (!g && (g = take_normal(p)))
        p->ring_service.slice_began_at = kernel.now;
    return g;
}

static struct g *take_preempted(void) {
    return is_preempted_queue_ready() ? shared_queue_take(&sim.preempted, RANK_GLOBAL_QUEUE, 1).head : NULL;
}

static bool steal_from(struct sim_p *p, struct sim_p *victim) {
    struct g_list gs = shared_queue_take(&victim->inbox, RANK_INBOX, RING_SLOT_COUNT / 2);
    if (victim->timers.earliest < kernel.now - cost_get_wake_ns())
        expire_timers(victim, kernel.now, &gs);
    uint32_t count = gs.count;
    wake_queue_locally(p, &gs);
    for (enum ring_index ring = 0; ring < RING_COUNT && !count; ring++)
        count = runq_steal(&p->runq, &victim->runq, ring, RING_SLOT_COUNT / 2);
    return count;
}

static struct g *search_for_g(struct sim_p *p) {
    uint32_t first_index = (uint32_t)get_random_between(0, sim.p_count - 1);
    for (uint32_t i = 0; i < sim.p_count; i++)
        if (steal_from(p, &sim.ps[(first_index + i) % sim.p_count]))
            return take_by_service(p);
    return sim.fault == FAULT_NO_WATCHER ? NULL : idle_steal_stalled_run_next();
}

// Once per slice, a busy P evens out its queue with that of one other P.
static void balance_queues(struct sim_p *p) {
    if (kernel.now - p->balanced_at < cost_get_slice_ns() || sim.fault == FAULT_NO_BALANCING)
        return;
    p->balanced_at = kernel.now;
    struct sim_p *victim = &sim.ps[get_random_between(0, sim.p_count - 1)];
    uint32_t count = policy_get_balance_count(runq_get_length(&p->runq), runq_get_length(&victim->runq));
    for (enum ring_index ring = RING_COUNT; ring-- && count;)
        for (struct g *g; count && (g = runq_take(&victim->runq, ring)); count--)
            runq_put(&p->runq, RING_PRIORITY, g, &sim.global);
}

static struct g *find_g_on_p(struct sim_p *p) {
    balance_queues(p);
    bool has_queued = schedule_refill(p);
    struct g *g = kernel.now >= p->preempted_due_at ? take_preempted() : NULL;
    if (!g)
        g = take_by_service(p);
    if (!g)
        g = take_preempted();
    if (!g) {
        g = search_for_g(p);
        has_queued = true;
    }
    bool was_spinning = p->is_spinning;
    sim.spinning_count -= was_spinning;
    p->is_spinning = false;
    if (g && was_spinning)
        idle_recheck();
    else if (g && has_queued && runq_get_length(&p->runq))
        idle_wake();
    return g;
}

void schedule_next(struct sim_p *p) {
    struct g *g = NULL;
    if (p->switches_until_clock) {
        p->switches_until_clock--;
        g = take_local(p);
    }
    if (g && !g->switch_flags) {
        turn_switch_in(get_sim_g(g), p);
        return;
    }
    for (; g || (g = find_g_on_p(p)); g = NULL) {
        bool must_detach = g->switch_flags & SWITCH_LONG_TURNS && detaches_long_gs();
        if (must_detach && !has_free_detach_slot()) {
            shared_queue_put(&sim.preempted, RANK_GLOBAL_QUEUE, g);
            continue;
        }
        turn_begin_batch(p, get_sim_g(g));
        turn_switch_in(get_sim_g(g), p);
        if (must_detach)
            turn_detach(get_sim_g(g));
        return;
    }
    idle_put_p(p);
}

// For an M whose detached G has stopped.
void schedule_next_without_p(struct sim_p *last_p) {
    struct g *g = detaches_long_gs() ? take_preempted() : NULL;
    struct sim_p *p = g ? NULL : idle_claim_p(last_p);
    if (g)
        turn_switch_in(get_sim_g(g), NULL);
    else if (p)
        schedule_next(p);
}
