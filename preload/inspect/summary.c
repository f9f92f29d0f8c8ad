#include "preload/inspect/summary.h"

#include <string.h>

static void count_gs(struct summary *summary, const struct state_reader *reader) {
    struct goroutine g;
    summary->live = 0;
    for (uint32_t slot = 0; state_read_next_goroutine(reader, &slot, &g);) {
        summary->live++;
        summary->by_state[g.state]++;
        if (!g.thread.g.locked_m)
            continue;
        for (unsigned bit = 0; bit < LOCK_REASON_COUNT; bit++)
            summary->locked_by_reason[bit] += g.lock.reasons >> bit & 1;
        if (summary->locked < SUMMARY_MAX_LOCKED_GS)
            summary->first_locked[summary->locked] =
                (struct locked_g){(uint32_t)g.thread.tid, g.lock, state_read_thread_name(reader, &g.thread)};
        summary->locked++;
    }
}

static void count_ps(struct summary *summary, const struct state_reader *reader) {
    summary->scheduler = state_read_scheduler(reader);
    for (uint32_t i = 0; i < summary->scheduler.allocated_p_count; i++) {
        const struct p_snapshot p = state_read_p(reader, i);
        if (p.is_active)
            summary->ps[summary->scheduler.p_count++] = p;
        state_add_p_stats(reader, i, &summary->stats);
        summary->p_totals.detaches += p.detaches;
        summary->p_totals.detached_m_count += p.detached_m_count;
        summary->p_totals.queue_length += p.queue_length;
        summary->p_totals.switches += p.switches;
        summary->p_totals.steals += p.steals;
        summary->p_totals.preemptions += p.preemptions;
    }
}

// Returns false if goro is dormant in the process.
static bool init_summary(struct summary *summary, const struct state_reader *reader, int pid) {
    bool is_running;
    READ_STATE(reader, &is_running, reader->descriptor->is_running);
    memset(summary, 0, sizeof *summary);
    summary->pid = (uint32_t)pid;
    reader->read(summary->program_name.text, reader->descriptor->threads->default_name, THREAD_NAME_BYTES);
    summary->phase = is_running ? PHASE_RUNNING : PHASE_DORMANT;
    summary->live = 1;
    summary->by_state[G_RUNNING] = !is_running;
    return is_running;
}

// Reads the counters last, so that they correspond to `timestamp`.
static void count_scheduler(struct summary *summary, const struct state_reader *reader) {
    int64_t start_time;
    summary->ms = state_count_ms(reader);
    count_ps(summary, reader);
    READ_STATE(reader, &start_time, &reader->descriptor->activation_state->start_time);
    READ_STATE(reader, &summary->traps, reader->descriptor->traps);
    summary->created = summary->ms.gs_started;
    summary->timestamp = read_kernel_clock(CLOCK_MONOTONIC);
    summary->uptime = (uint64_t)MAX(summary->timestamp - start_time, 0);
    struct kernel_mode mode;
    READ_STATE(reader, &mode, reader->descriptor->kernel_mode);
    summary->kernel_mode_reason = mode.reason;
    summary->kernel_mode_uptime = (uint64_t)MAX(mode.entry_time - start_time, 0);
    summary->handoffs = stats_get_handoff_count(&summary->stats);
    for (size_t i = 0; i < TRAP_SITES; i++)
        summary->traps.sites[i].object[TRAP_OBJECT_BYTES - 1] = '\0';
}

void summary_collect(struct summary *summary, const struct state_reader *reader, int pid) {
    if (!init_summary(summary, reader, pid))
        return;
    count_gs(summary, reader);
    count_scheduler(summary, reader);
}

void summary_collect_scheduler(struct summary *summary, const struct state_reader *reader, int pid) {
    struct thread_counts counts;
    if (!init_summary(summary, reader, pid))
        return;
    READ_STATE(reader, &counts, &reader->descriptor->threads->counts);
    summary->live = thread_counts_get_live(&counts);
    count_scheduler(summary, reader);
}

uint64_t summary_get_load_percent(const struct summary *summary, const struct summary *previous,
                                  size_t p_index) {
    const struct p_snapshot initial = {0};
    return p_snapshot_get_load_percent(&summary->ps[p_index], previous ? &previous->ps[p_index] : &initial,
                                       summary->uptime - (previous ? previous->uptime : 0));
}

uint64_t stats_get_handoff_count(const struct stats *counters) {
    uint64_t total = 0;
    for (size_t i = 0; i < STATS_SYSCALLS; i++)
        total += load_relaxed(&counters->handoffs[i]);
    return total;
}

uint64_t histogram_get_sample_count(const struct histogram *histogram) {
    uint64_t total = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        total += histogram->counts[bucket];
    return total;
}

uint64_t histogram_get_midpoint(unsigned bucket) {
    return (histogram_get_lower_bound(bucket) + histogram_get_lower_bound(bucket + 1)) / 2;
}

uint64_t histogram_get_percentile(const struct histogram *histogram, unsigned percent) {
    uint64_t rank = (histogram_get_sample_count(histogram) * percent + 99) / 100;
    uint64_t cumulative_count = 0;
    for (unsigned bucket = 0; rank && bucket < HISTOGRAM_BUCKETS; bucket++) {
        cumulative_count += histogram->counts[bucket];
        if (cumulative_count >= rank)
            return histogram_get_midpoint(bucket);
    }
    return 0;
}
