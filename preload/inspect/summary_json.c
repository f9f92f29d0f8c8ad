#include "preload/inspect/summary.h"
#include "preload/inspect/version.h"

// The text before the next item of a list, and before each subsequent item.
struct separators {
    const char *next, *subsequent;
};

static const char *get_next_separator(struct separators *separators) {
    const char *separator = separators->next;
    separators->next = separators->subsequent;
    return separator;
}

static void write_goroutines(struct output *out, const struct summary *summary) {
    output_format(out, "  \"goroutines\": {\"live\": %lu, \"created\": %lu", summary->live, summary->created);
    for (enum g_state state = 0; state < G_STATE_COUNT; state++)
        output_format(out, ", \"%s\": %lu", get_g_state_name(state), summary->by_state[state]);
    output_format(out, ", \"locked\": %lu},\n", summary->locked);
}

static void write_lock_causes(struct output *out, const struct lock_causes *lock) {
    struct separators reasons = {"", ", "}, calls = {"", ", "};
    output_format(out, ", \"reasons\": [");
    for (unsigned bit = 0; bit < LOCK_REASON_COUNT; bit++)
        if (lock->reasons >> bit & 1)
            output_format(out, "%s\"%s\"", get_next_separator(&reasons), get_lock_reason_name(bit));
    output_format(out, "], \"calls\": {");
    for (unsigned bit = 0; bit < LOCK_REASON_COUNT; bit++)
        if (lock->reasons >> bit & 1 && lock->calls[bit] >= 0)
            output_format(out, "%s\"%s\": \"%s\"", get_next_separator(&calls), get_lock_reason_name(bit),
                          get_lock_call_name(lock->calls[bit]).text);
    output_format(out, "}");
}

static void write_locked(struct output *out, const struct summary *summary) {
    struct separators separators = {"", ", "};
    output_format(out, "  \"locked\": {\n    \"by_reason\": {");
    for (unsigned bit = 0; bit < LOCK_REASON_COUNT; bit++)
        if (summary->locked_by_reason[bit])
            output_format(out, "%s\"%s\": %lu", get_next_separator(&separators), get_lock_reason_name(bit),
                          summary->locked_by_reason[bit]);
    output_format(out, "},\n    \"goroutines\": [");
    for (size_t i = 0; i < MIN(summary->locked, SUMMARY_MAX_LOCKED_GS); i++) {
        const struct locked_g *g = &summary->first_locked[i];
        output_format(out, "%s\n      {\"tid\": %lu, \"name\": ", i ? "," : "", g->tid);
        output_json_string(out, g->name.text);
        write_lock_causes(out, &g->lock);
        output_format(out, "}");
    }
    output_format(out, "]\n  },\n");
}

static void write_scheduler(struct output *out, const struct summary *summary) {
    output_format(out,
                  "  \"ms\": {\"live\": %lu, \"shared\": %lu, \"locked\": %lu, \"service\": %lu, "
                  "\"spare\": %lu, \"spinning\": %u, \"detached\": %lu, \"started\": %lu},\n  \"ps\": [",
                  summary->ms.live, summary->ms.shared, summary->ms.locked, summary->ms.service,
                  summary->ms.spare, summary->scheduler.spinning_m_count, summary->p_totals.detached_m_count,
                  summary->ms.started);
    for (size_t i = 0; i < summary->scheduler.p_count; i++) {
        const struct p_snapshot *p = &summary->ps[i];
        output_format(out,
                      "%s\n    {\"id\": %lu, \"state\": \"%s\", \"queue\": %lu, \"load_percent\": %lu, "
                      "\"switches\": %lu, \"steals\": %lu, \"preemptions\": %lu}",
                      i ? "," : "", i, p->state_name, p->queue_length,
                      summary_get_load_percent(summary, NULL, i), p->switches, p->steals, p->preemptions);
    }
    output_format(out, "],\n  \"queues\": {\"local\": %lu, \"global\": %lu, \"preempted\": %lu},\n",
                  summary->p_totals.queue_length, summary->scheduler.global_queue_length,
                  summary->scheduler.preempted_queue_length);
    output_format(out, "  \"switches\": %lu,\n  \"steals\": %lu,\n  \"preemptions\": %lu,\n",
                  summary->p_totals.switches, summary->p_totals.steals, summary->p_totals.preemptions);
    output_format(out, "  \"detaches\": %lu,\n  \"groups\": %u,\n  \"heuristics\": {",
                  summary->p_totals.detaches, summary->scheduler.group_count);
    for (enum heuristic heuristic = 0; heuristic < HEURISTIC_COUNT; heuristic++)
        output_format(out, "%s\"%s\": %lu", heuristic ? ", " : "", heuristic_get_name(heuristic),
                      summary->ms.heuristic_uses[heuristic]);
    output_format(out, "},\n");
}

static void write_histogram(struct output *out, const struct histogram *histogram) {
    struct separators separators = {"", ", "};
    output_format(
        out,
        "    \"samples\": %lu, \"p50_ns\": %lu, \"p90_ns\": %lu, \"p99_ns\": %lu, \"max_ns\": %lu,\n"
        "    \"histogram\": [",
        histogram_get_sample_count(histogram), histogram_get_percentile(histogram, 50),
        histogram_get_percentile(histogram, 90), histogram_get_percentile(histogram, 99),
        histogram_get_percentile(histogram, 100));
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        if (histogram->counts[bucket])
            output_format(out, "%s[%lu, %lu]", get_next_separator(&separators),
                          histogram_get_lower_bound(bucket), histogram->counts[bucket]);
    output_format(out, "]\n");
}

static void write_handoffs(struct output *out, const struct summary *summary) {
    struct separators separators = {"", ", "};
    output_format(out, "  \"handoffs\": {\n    \"count\": %lu,\n    \"by_syscall\": {", summary->handoffs);
    for (long number = 0; number < STATS_SYSCALLS; number++)
        if (summary->stats.handoffs[number])
            output_format(out, "%s\"%s\": %lu", get_next_separator(&separators),
                          get_syscall_name(number).text, summary->stats.handoffs[number]);
    output_format(out, "},\n");
    write_histogram(out, &summary->stats.handoff_latency);
    output_format(out, "  },\n");
}

static void write_traps(struct output *out, const struct trap_log *traps) {
    struct separators separators = {"\n", ",\n"};
    output_format(out, "  \"traps\": {\n    \"count\": %lu,\n    \"sites\": [", traps->count);
    for (const struct trap_site *site = traps->sites; site < traps->sites + TRAP_SITES; site++) {
        if (site->count < MIN_REPORTED_TRAP_COUNT)
            continue;
        output_format(out, "%s      {\"address\": \"0x%lx\", \"object\": ", get_next_separator(&separators),
                      site->address);
        output_json_string(out, site->object);
        output_format(out, ", \"offset\": \"0x%lx\", \"count\": %lu}", site->offset, site->count);
    }
    output_format(out, "]\n  }");
}

void summary_write_json_members(struct output *out, const struct summary *summary) {
    static const char phases[][8] = {
        [PHASE_DORMANT] = "dormant", [PHASE_RUNNING] = "running", [PHASE_ENDED] = "ended"};
    output_format(out,
                  REPORT_PREFIX "%lu,\n  \"version\": \"%s\",\n  \"state\": \"%s\",\n  \"uptime_ns\": %lu,\n",
                  summary->pid, GORO_BUILD_VERSION, phases[summary->phase], summary->uptime);
    write_goroutines(out, summary);
    write_locked(out, summary);
    output_format(out, "  \"kernel_thread_mode\": {\"reason\": \"%s\", \"entered_ns\": %lu},\n",
                  get_kernel_mode_reason_name(summary->kernel_mode_reason), summary->kernel_mode_uptime);
    write_scheduler(out, summary);
    output_format(out, "  \"run_queue_delay\": {\n");
    write_histogram(out, &summary->stats.run_queue_delay);
    output_format(out, "  },\n");
    write_handoffs(out, summary);
    write_traps(out, &summary->traps);
}

void summary_write_json(struct output *out, const struct summary *summary) {
    summary_write_json_members(out, summary);
    output_format(out, "\n}\n");
}
