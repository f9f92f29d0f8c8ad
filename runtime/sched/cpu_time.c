#include "runtime/sched/cpu_time.h"

#include "runtime/sched/p.h"

enum { EXACT_SWITCH_COUNT = 127 };

// Even a G that was never charged has run.
#define MIN_CPU_TIME_NS MICROSECOND

// Raises `*value` to `target`, and returns by how much.
static int64_t advance_to(_Atomic int64_t *value, int64_t target) {
    int64_t old = load_relaxed(value);
    while (old < target && !compare_swap(value, &old, target)) {
    }
    return MAX(target - old, 0);
}

int64_t cpu_time_charge(struct m *m, struct g *g, int64_t now, bool is_exact) {
    int64_t charge_ns = advance_to(&m->cpu_time.charged_until, now);
    if (is_exact || charge_ns >= cost_get_slice_ns()) {
        // Earlier charges of elapsed time may have run ahead of the CPU clock, so the mark can also go back.
        int64_t cpu_ns = clock_read_thread_cpu(m->tid);
        store_relaxed(&m->cpu_time.read_at, now);
        int64_t used_ns = cpu_ns - atomic_exchange(&m->cpu_time.charged_ns, cpu_ns);
        charge_ns = MAX(MIN(charge_ns, used_ns), 0);
    } else {
        store_relaxed(&m->cpu_time.charged_ns, load_relaxed(&m->cpu_time.charged_ns) + charge_ns);
    }
    if (g)
        g->cpu_ns += charge_ns;
    struct p *p = m->ownership.last_p;
    if (g && p && !load_relaxed(&m->dedicated.locked_g))
        p->busy_ns += charge_ns;
    return charge_ns;
}

int64_t g_read_cpu_time(struct m *self, struct g *g) {
    struct m *locked_m = g->locked_m;
    struct m *m = g->m;
    if (!m && locked_m && locked_m->g == g)
        m = locked_m;
    if (m)
        cpu_time_charge(m, g, clock_now(), true);
    if (m && m == self && !locked_m) {
        g->switch_flags |= SWITCH_EXACT_CPU;
        g->exact_cpu_switch_count = EXACT_SWITCH_COUNT;
        self->turn.switches_until_clock = 0;
    }
    return g->cpu_ns + MIN_CPU_TIME_NS;
}

// In the middle of a batch the P is monitored, so sysmon would have noticed a long turn.
bool g_has_run_briefly(const struct g *g) {
    const struct m *m = load_relaxed(&g->m);
    int64_t used_ns = load_relaxed(&g->cpu_ns);
    if (!m->turn.switches_until_clock || load_relaxed(&m->ownership.requests))
        used_ns += clock_now() - load_relaxed(&m->cpu_time.charged_until);
    return used_ns < SCAN_INTERVAL_NS;
}
