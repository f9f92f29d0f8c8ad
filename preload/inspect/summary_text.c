#include "preload/inspect/summary.h"

enum { BAR_WIDTH = 40, MAX_LISTED_LOCKED_GS = 10 };

// `previous` may be NULL.
struct interval {
    const struct summary *current, *previous;
};

#define write_counter(out, interval, field) \
    write_count_and_rate(out, interval, (interval).current->field, \
                         (interval).previous ? (interval).previous->field : 0)

static void write_count_and_rate(struct output *out, struct interval interval, uint64_t current,
                                 uint64_t previous) {
    output_format(out, "%lu", current);
    if (!interval.previous)
        return;
    uint64_t milliseconds = MAX((interval.current->uptime - interval.previous->uptime) / MILLISECOND, 1);
    output_format(out, " (%lu/s)", (current >= previous ? current - previous : 0) * 1000 / milliseconds);
}

void lock_causes_write_text(struct output *out, const struct lock_causes *lock) {
    const char *separator = "";
    for (unsigned bit = 0; bit < LOCK_REASON_COUNT; bit++) {
        if (!(lock->reasons >> bit & 1))
            continue;
        const struct syscall_name call = get_lock_call_name(lock->calls[bit]);
        output_format(out, "%s%s", separator, get_lock_reason_name(bit));
        if (call.text[0])
            output_format(out, " (%s)", call.text);
        separator = ", ";
    }
}

static void write_totals(struct output *out, struct interval interval) {
    const struct summary *summary = interval.current;
    output_format(out, "Gs           %lu live:", summary->live);
    for (enum g_state state = 0; state < G_STATE_COUNT; state++)
        output_format(out, "%s %lu %s", state ? "," : "", summary->by_state[state], get_g_state_name(state));
    output_format(out, "; %lu locked\n             created ", summary->locked);
    write_counter(out, interval, created);
    output_format(out,
                  "\nMs           %lu live: %lu shared (%lu spare, %u spinning), %lu locked, %lu service\n",
                  summary->ms.live, summary->ms.shared, summary->ms.spare,
                  summary->scheduler.spinning_m_count, summary->ms.locked, summary->ms.service);
    if (summary->kernel_mode_reason)
        output_format(out, "mode         kernel threads since %lu ms after activation: %s\n",
                      summary->kernel_mode_uptime / MILLISECOND,
                      get_kernel_mode_reason_name(summary->kernel_mode_reason));
    output_format(out, "queued       %lu local, %lu global, %lu preempted\nswitches     ",
                  summary->p_totals.queue_length, summary->scheduler.global_queue_length,
                  summary->scheduler.preempted_queue_length);
    write_counter(out, interval, p_totals.switches);
    output_format(out, ", steals ");
    write_counter(out, interval, p_totals.steals);
    output_format(out, ", detaches ");
    write_counter(out, interval, p_totals.detaches);
    output_format(out, ", preemptions ");
    write_counter(out, interval, p_totals.preemptions);
    output_format(out, "\n");
}

static void write_percentiles(struct output *out, const char *label, const struct histogram *histogram) {
    uint64_t samples = histogram_get_sample_count(histogram);
    if (samples)
        output_format(out, "%-12s p50 %s, p99 %s, max %s, of %lu samples\n", label,
                      format_duration(histogram_get_percentile(histogram, 50)).text,
                      format_duration(histogram_get_percentile(histogram, 99)).text,
                      format_duration(histogram_get_percentile(histogram, 100)).text, samples);
}

// Writes a row for each power of two that has samples.
static void write_bar_chart(struct output *out, const struct histogram *histogram) {
    enum { BUCKETS_PER_ROW = 1 << HISTOGRAM_STEP_BITS };
    uint64_t total = histogram_get_sample_count(histogram);
    for (unsigned first_bucket = 0; total && first_bucket < HISTOGRAM_BUCKETS;
         first_bucket += BUCKETS_PER_ROW) {
        uint64_t count = 0;
        for (unsigned step = 0; step < BUCKETS_PER_ROW; step++)
            count += histogram->counts[first_bucket + step];
        if (!count)
            continue;
        output_format(out, "  under %-8s %10lu ",
                      format_duration(histogram_get_lower_bound(first_bucket + BUCKETS_PER_ROW)).text, count);
        for (uint64_t i = 0; i < (count * BAR_WIDTH + total - 1) / total; i++)
            output_format(out, "#");
        output_format(out, "\n");
    }
}

static void write_handoffs(struct output *out, struct interval interval) {
    output_format(out, "\nhand-offs    ");
    write_counter(out, interval, handoffs);
    output_format(out, "\n");
    for (long number = 0; number < STATS_SYSCALLS; number++) {
        if (!interval.current->stats.handoffs[number])
            continue;
        output_format(out, "  %-18s ", get_syscall_name(number).text);
        write_counter(out, interval, stats.handoffs[number]);
        output_format(out, "\n");
    }
    write_percentiles(out, "latency", &interval.current->stats.handoff_latency);
    write_bar_chart(out, &interval.current->stats.handoff_latency);
}

static void write_ps(struct output *out, struct interval interval) {
    output_format(out, "\n   P  STATE    LOAD  QUEUE     SWITCHES     STEALS  PREEMPTIONS\n");
    for (size_t i = 0; i < interval.current->scheduler.p_count; i++) {
        const struct p_snapshot *p = &interval.current->ps[i];
        output_format(out, "%4lu  %-7s  %3lu%%  %5lu  %11lu  %9lu  %11lu\n", i, p->state_name,
                      summary_get_load_percent(interval.current, interval.previous, i), p->queue_length,
                      p->switches, p->steals, p->preemptions);
    }
}

static void write_locked(struct output *out, const struct summary *summary) {
    if (summary->locked)
        output_format(out, "\nlocked Gs\n");
    for (size_t i = 0; i < MIN(summary->locked, MAX_LISTED_LOCKED_GS); i++) {
        output_format(out, "  %lu ", summary->first_locked[i].tid);
        output_quoted(out, summary->first_locked[i].name.text);
        output_format(out, ": ");
        lock_causes_write_text(out, &summary->first_locked[i].lock);
        output_format(out, "\n");
    }
    for (unsigned bit = 0; summary->locked > MAX_LISTED_LOCKED_GS && bit < LOCK_REASON_COUNT; bit++)
        if (summary->locked_by_reason[bit])
            output_format(out, "  %lu in total for %s\n", summary->locked_by_reason[bit],
                          get_lock_reason_name(bit));
}

static void write_traps(struct output *out, struct interval interval) {
    const char *heading = "\nsites that still trap\n";
    for (size_t i = 0; i < TRAP_SITES; i++) {
        const struct trap_site *site = &interval.current->traps.sites[i];
        if (site->count < MIN_REPORTED_TRAP_COUNT)
            continue;
        output_format(out, "%s  ", heading);
        heading = "";
        output_escaped(out, site->object[0] ? site->object : "generated code");
        output_format(out, " at 0x%lx: ", site->offset);
        write_counter(out, interval, traps.sites[i].count);
        output_format(out, "\n");
    }
}

// Ignores `previous` if goro has been reactivated since, which resets the counters.
static struct interval make_interval(const struct summary *current, const struct summary *previous) {
    bool is_comparable =
        previous && previous->phase == PHASE_RUNNING &&
        previous->timestamp - (int64_t)previous->uptime == current->timestamp - (int64_t)current->uptime;
    return (struct interval){current, is_comparable ? previous : NULL};
}

void summary_write_overview(struct output *out, const struct summary *summary,
                            const struct summary *previous) {
    if (summary->phase == PHASE_DORMANT) {
        output_format(out, "goro is dormant in process %lu, which has created no thread\n", summary->pid);
        return;
    }
    const struct interval interval = make_interval(summary, previous);
    output_format(out, "process %lu, %s since its first thread\n\n", summary->pid,
                  format_duration(summary->uptime).text);
    write_totals(out, interval);
    write_percentiles(out, "queue delay", &summary->stats.run_queue_delay);
    write_ps(out, interval);
}

void summary_write_details(struct output *out, const struct summary *summary,
                           const struct summary *previous) {
    const struct interval interval = make_interval(summary, previous);
    write_handoffs(out, interval);
    write_locked(out, summary);
    write_traps(out, interval);
}

void summary_write_text(struct output *out, const struct summary *summary) {
    summary_write_overview(out, summary, NULL);
    if (summary->phase != PHASE_DORMANT)
        summary_write_details(out, summary, NULL);
}

void summary_write_schedtrace(struct output *out, const struct summary *summary) {
    output_format(out,
                  "SCHED %lums: gomaxprocs=%u idleprocs=%u threads=%lu spinningthreads=%u idlethreads=%lu "
                  "goroutines=%lu handoffs=%lu runqueue=%lu [",
                  summary->uptime / MILLISECOND, summary->scheduler.p_count, summary->scheduler.idle_p_count,
                  summary->ms.live, summary->scheduler.spinning_m_count, summary->ms.spare, summary->live,
                  summary->handoffs,
                  summary->scheduler.global_queue_length + summary->scheduler.preempted_queue_length);
    for (size_t i = 0; i < summary->scheduler.p_count; i++)
        output_format(out, "%s%lu", i ? " " : "", summary->ps[i].queue_length);
    output_format(out, "]\n");
}
