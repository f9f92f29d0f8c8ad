#include "preload/inspect/counters.h"

#include "preload/inspect/summary.h"

struct goro_counters counters_collect(void) {
    const struct state_reader *reader = &local_state_reader;
    const struct m_counts m_counts = state_count_ms(reader);
    struct goro_counters counters = {
        .goroutines = threads_get_live_count(),
        .goroutines_locked = m_counts.locked_with_g,
        .kernel_threads = m_counts.live,
        .kernel_threads_started = m_counts.started,
    };
    struct histogram handoff_latency = {0};
    for (uint32_t i = 0, p_count = state_read_scheduler(reader).allocated_p_count; i < p_count; i++) {
        const struct p_snapshot p = state_read_p(reader, i);
        counters.steals += p.steals;
        counters.preemptions += p.preemptions;
        counters.handoffs += p.handoffs;
        state_add_p_handoff_latency(reader, i, &handoff_latency);
    }
    counters.handoff_p50_ns = histogram_get_percentile(&handoff_latency, 50);
    counters.handoff_p99_ns = histogram_get_percentile(&handoff_latency, 99);
    return counters;
}
