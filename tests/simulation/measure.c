// Records waits and CPU time.
#include "tests/simulation/scheduler.h"

void measure_runnable(struct sim_g *g) {
    if (!g->is_runnable)
        g->runnable_at_cpu_ns = kernel.cpu_clock_ns;
    g->is_runnable = true;
}

void measure_queued(struct sim_g *g) {
    measure_runnable(g);
    if (!g->is_queued)
        g->queued_at_idle_ns = sim.idle_clock_ns;
    g->is_queued = true;
}

void measure_wait_end(struct sim_g *g) {
    struct measurements *measurements = &sim.result.by_kind[g->task_kind];
    if (g->is_runnable)
        measurements->max_wait_ns =
            MAX(measurements->max_wait_ns, kernel.cpu_clock_ns - g->runnable_at_cpu_ns);
    if (g->is_queued)
        measurements->max_wait_beside_idle_ns =
            MAX(measurements->max_wait_beside_idle_ns, sim.idle_clock_ns - g->queued_at_idle_ns);
    g->is_runnable = g->is_queued = false;
}

static int64_t get_current_turn_ns(const struct sim_g *g) {
    return g->p || g->detach_slot ? kernel.cpu_clock_ns - g->started_at_cpu_ns : 0;
}

void measure_reset(void) {
    sim.result = (struct result){0};
    for (struct sim_g *g = sim.gs; g < sim.gs + sim.g_count; g++) {
        g->service_ns = -get_current_turn_ns(g);
        g->runnable_at_cpu_ns = kernel.cpu_clock_ns;
        g->queued_at_idle_ns = sim.idle_clock_ns;
    }
}

// The Gs of a task are adjacent.
void measure_finish(void) {
    int64_t task_counts[TASK_KIND_COUNT] = {0};
    int64_t service_ns = 0;
    for (struct sim_g *g = sim.gs, *end = sim.gs + sim.g_count; g < end; g++) {
        measure_wait_end(g);
        service_ns += g->service_ns + get_current_turn_ns(g);
        if (g + 1 < end && g[1].task_index == g->task_index)
            continue;
        struct measurements *measurements = &sim.result.by_kind[g->task_kind];
        int64_t count = ++task_counts[g->task_kind];
        measurements->min_service_ns =
            count == 1 ? service_ns : MIN(measurements->min_service_ns, service_ns);
        measurements->max_service_ns = MAX(measurements->max_service_ns, service_ns);
        measurements->mean_service_ns += (service_ns - measurements->mean_service_ns) / count;
        service_ns = 0;
    }
}
