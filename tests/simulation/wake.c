// Queues Gs that have become runnable.
#include "tests/simulation/scheduler.h"

static void put_in_ring(struct sim_p *p, struct g *g, int64_t now) {
    enum ring_index ring =
        sim.fault == FAULT_NO_PRIORITY_RING ? RING_NORMAL : policy_choose_ring(&g->history, now);
    measure_queued(get_sim_g(g));
    runq_put(&p->runq, ring, g, &sim.global);
}

void wake_queue_locally(struct sim_p *p, struct g_list *gs) {
    for (struct g *g; (g = g_list_pop(gs));)
        put_in_ring(p, g, kernel.now);
}

static struct sim_p *choose_inbox(struct sim_p *nearest_p) {
    if (!sim.idle_p_count && detaches_long_gs())
        return nearest_p;
    for (uint32_t i = 0; i < sim.p_count; i++) {
        struct sim_p *p = &sim.ps[(nearest_p - sim.ps + i) % sim.p_count];
        if (sim.idle_p_count ? p->is_idle : p->runs_long_g)
            return p;
    }
    return nearest_p;
}

void wake_remotely(struct sim_p *nearest_p, struct g_list *gs) {
    struct sim_p *p = choose_inbox(nearest_p);
    for (struct g *g = gs->head; g; g = g->link)
        measure_queued(get_sim_g(g));
    shared_queue_put_all(&p->inbox, RANK_INBOX, gs);
    if (sim.idle_p_count)
        idle_wake();
    else
        sysmon_request_preemption(p);
}

void wake_from_g(struct sim_g *waker, struct g_list *gs) {
    struct sim_p *p = waker->p;
    bool is_same_turn = waker->first_wake_at;
    if (!waker->first_wake_at)
        waker->first_wake_at = kernel.now;
    if (!p) {
        wake_remotely(waker->last_p, gs);
        return;
    }
    p->local_wake_count++;
    if (gs->count > 1 || (sim.idle_p_count && waker->g.switch_flags & ~SWITCH_OWN_BATCH)) {
        wake_queue_locally(p, gs);
        idle_wake();
        return;
    }
    measure_queued(get_sim_g(gs->head));
    struct g *displaced_g = runq_put_next(&p->runq, gs->head);
    if (displaced_g && sim.fault == FAULT_DISPLACED_G_KEEPS_PRIORITY)
        put_in_ring(p, displaced_g, p->clock_ns);
    else if (displaced_g)
        runq_put(&p->runq, policy_choose_displaced_ring(&displaced_g->history, p->clock_ns, is_same_turn),
                 displaced_g, &sim.global);
    if (displaced_g || !idle_is_watching())
        idle_wake();
}
