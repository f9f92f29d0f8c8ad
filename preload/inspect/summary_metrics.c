#include "preload/inspect/metrics.h"
#include "preload/inspect/version.h"

static void write_single(struct metrics_writer *writer, const char *name, enum metric_type type,
                         const char *help, uint64_t count) {
    metrics_begin_family(writer, name, type, help);
    metrics_begin_sample(writer, "");
    metrics_end_with_count(writer, count);
}

static void write_labelled(const struct metrics_writer *writer, const char *label, const char *value,
                           uint64_t count) {
    metrics_begin_sample(writer, "");
    metrics_add_label(writer, label, value);
    metrics_end_with_count(writer, count);
}

// The bounds are every second power of two from about 1 us to 4 s, which are bounds of `histogram` too.
static void write_histogram(struct metrics_writer *writer, const char *name, const char *help,
                            const struct histogram *histogram) {
    uint64_t count = 0, sum_ns = 0, bound_ns = 1 << 10;
    metrics_begin_family(writer, name, METRIC_HISTOGRAM, help);
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (histogram_get_lower_bound(bucket) == bound_ns && bound_ns <= 1UL << 32) {
            metrics_begin_sample(writer, "_bucket");
            output_format(writer->out, ",le=\"%lu.%09lu\"", bound_ns / SECOND, bound_ns % SECOND);
            metrics_end_with_count(writer, count);
            bound_ns *= 4;
        }
        count += histogram->counts[bucket];
        sum_ns += histogram->counts[bucket] * histogram_get_midpoint(bucket);
    }
    metrics_begin_sample(writer, "_bucket");
    metrics_add_label(writer, "le", "+Inf");
    metrics_end_with_count(writer, count);
    metrics_begin_sample(writer, "_count");
    metrics_end_with_count(writer, count);
    metrics_begin_sample(writer, "_sum");
    metrics_end_with_seconds(writer, sum_ns);
}

static void write_process(struct metrics_writer *writer, const struct summary *summary) {
    metrics_begin_family(writer, "build_info", METRIC_GAUGE, "Always 1, with the version of goro.");
    write_labelled(writer, "version", GORO_BUILD_VERSION, 1);
    write_single(writer, "running", METRIC_GAUGE, "1 from the first thread until the process ends.",
                 summary->phase == PHASE_RUNNING);
    metrics_begin_family(writer, "uptime_seconds", METRIC_GAUGE, "Time since the first thread.");
    metrics_begin_sample(writer, "");
    metrics_end_with_seconds(writer, summary->uptime);
    write_single(writer, "kernel_thread_mode", METRIC_GAUGE, "1 if the process is in the kernel-thread mode.",
                 summary->kernel_mode_reason != KERNEL_MODE_NONE);
}

static void write_goroutines(struct metrics_writer *writer, const struct summary *summary) {
    metrics_begin_family(writer, "goroutines", METRIC_GAUGE, "Live threads of the program, by state.");
    for (enum g_state state = 0; state < G_STATE_COUNT; state++)
        write_labelled(writer, "state", get_g_state_name(state), summary->by_state[state]);
    write_single(writer, "goroutines_started_total", METRIC_COUNTER, "Threads that the program has created.",
                 summary->created);
    write_single(writer, "goroutines_locked", METRIC_GAUGE, "Threads that are locked to a kernel thread.",
                 summary->locked);
    metrics_begin_family(writer, "lock_reasons", METRIC_GAUGE, "Locked threads that have each reason.");
    for (unsigned bit = 0; bit < LOCK_REASON_COUNT; bit++)
        if (summary->locked_by_reason[bit])
            write_labelled(writer, "reason", get_lock_reason_name(bit), summary->locked_by_reason[bit]);
}

static void write_scheduler(struct metrics_writer *writer, const struct summary *summary) {
    metrics_begin_family(writer, "kernel_threads", METRIC_GAUGE, "Live kernel threads, by role.");
    write_labelled(writer, "role", "shared", summary->ms.shared);
    write_labelled(writer, "role", "locked", summary->ms.locked);
    write_labelled(writer, "role", "service", summary->ms.service);
    write_single(writer, "kernel_threads_started_total", METRIC_COUNTER, "Kernel threads started.",
                 summary->ms.started);
    write_single(writer, "procs", METRIC_GAUGE, "The number of Ps.", summary->scheduler.p_count);
    write_single(writer, "procs_idle", METRIC_GAUGE, "Ps that have nothing to run.",
                 summary->scheduler.idle_p_count);
    metrics_begin_family(writer, "run_queue_length", METRIC_GAUGE, "Runnable threads, by queue.");
    write_labelled(writer, "queue", "local", summary->p_totals.queue_length);
    write_labelled(writer, "queue", "global", summary->scheduler.global_queue_length);
    write_labelled(writer, "queue", "preempted", summary->scheduler.preempted_queue_length);
    write_single(writer, "switches_total", METRIC_COUNTER, "Switches between threads on the Ps.",
                 summary->p_totals.switches);
    write_single(writer, "steals_total", METRIC_COUNTER, "Times that a P took threads from another.",
                 summary->p_totals.steals);
    write_single(writer, "preemptions_total", METRIC_COUNTER, "Times that a running thread was preempted.",
                 summary->p_totals.preemptions);
    write_single(writer, "detaches_total", METRIC_COUNTER,
                 "Times that a thread with long turns gave up its P.", summary->p_totals.detaches);
    write_histogram(writer, "run_queue_delay_seconds",
                    "Time from a wake-up until the thread runs, for a sample of wake-ups.",
                    &summary->stats.run_queue_delay);
}

static void write_syscalls(struct metrics_writer *writer, const struct summary *summary) {
    metrics_begin_family(writer, "handoffs_total", METRIC_COUNTER,
                         "Hand-offs of a P, by the syscall that blocked.");
    for (long number = 0; number < STATS_SYSCALLS; number++)
        if (summary->stats.handoffs[number])
            write_labelled(writer, "syscall", get_syscall_name(number).text, summary->stats.handoffs[number]);
    write_histogram(writer, "handoff_latency_seconds",
                    "Time from a blocking call until another kernel thread has its P.",
                    &summary->stats.handoff_latency);
    write_single(writer, "traps_total", METRIC_COUNTER,
                 "Syscalls that trapped because their site is not patched.", summary->traps.count);
}

void summary_write_metrics(struct metrics_writer *writer) {
    write_process(writer, writer->summary);
    write_goroutines(writer, writer->summary);
    write_scheduler(writer, writer->summary);
    write_syscalls(writer, writer->summary);
}
