#include "preload/report/report_set.h"

#include <string.h>
#include <unistd.h>

#include "preload/report/metrics_file.h"
#include "preload/report/trace_report.h"
#include "preload/trace/trace_export.h"
#include "runtime/runtime.h"

struct report_set *report_set_create(const struct settings *settings, const char *directory) {
    struct report_set *reports = pages_map(sizeof *reports);
    if (!reports)
        return NULL;
    reports->pid = (int)SYS(getpid);
    reports->stats_as_text = settings->stats_to_stderr;
    const char *const names[REPORT_KIND_COUNT] = {settings->stats_file, settings->trace_file,
                                                  settings->metrics_file};
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        reports->files[kind].fd = -1;
        if (names[kind])
            reports->errors[kind] =
                report_file_init(&reports->files[kind], names[kind], directory, reports->pid);
    }
    return reports;
}

void report_set_free(struct report_set *reports) {
    pages_unmap(reports, sizeof *reports);
}

static long write_current_metrics(struct report_set *reports) {
    summary_collect(&reports->summary, &local_state_reader, reports->pid);
    return metrics_file_write(&reports->files[REPORT_METRICS], &reports->out, &reports->summary);
}

void report_set_update_metrics(struct report_set *reports) {
    if (reports->files[REPORT_METRICS].fd >= 0)
        write_current_metrics(reports);
}

void report_set_write_initial(struct report_set *reports, enum report_kind kind) {
    if (kind == REPORT_METRICS) {
        reports->errors[kind] = write_current_metrics(reports);
        return;
    }
    report_file_truncate(&reports->files[kind], &reports->out);
    if (kind == REPORT_STATS) {
        summary_collect(&reports->summary, &local_state_reader, reports->pid);
        summary_write_json(&reports->out, &reports->summary);
    } else {
        trace_export_write_empty(&reports->out, reports->pid);
    }
    reports->errors[kind] = report_file_finish(&reports->files[kind], &reports->out);
}

// A hand-off is traced before it is counted, so this retries until the trace and the counters agree.
static void collect_final_summary(struct report_set *reports) {
    enum { MAX_ATTEMPTS = 8 };
    struct summary *summary = &reports->summary;
    for (unsigned attempt = 1;; attempt++) {
        summary_collect(summary, &local_state_reader, reports->pid);
        reports->dropped_count = trace_report_get_dropped_count();
        if (!trace_report_is_enabled() || reports->dropped_count || attempt == MAX_ATTEMPTS ||
            trace_report_count_handoffs(summary->timestamp) == summary->handoffs)
            break;
        SYS(nanosleep, &(struct timespec){.tv_nsec = MILLISECOND});
    }
    summary->phase = PHASE_ENDED;
}

void report_set_write_final(struct report_set *reports) {
    struct output *out = &reports->out;
    collect_final_summary(reports);
    if (reports->stats_as_text) {
        output_init(out, STDERR_FILENO);
        output_format(out, "goro: ");
        summary_write_text(out, &reports->summary);
        output_flush(out);
    }
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        if (reports->files[kind].fd < 0)
            continue;
        if (kind == REPORT_METRICS) {
            reports->errors[kind] = metrics_file_write(&reports->files[kind], out, &reports->summary);
            continue;
        }
        report_file_truncate(&reports->files[kind], out);
        if (kind == REPORT_STATS)
            summary_write_json(out, &reports->summary);
        else
            trace_report_write(out, reports->pid, reports->summary.timestamp, reports->dropped_count);
        reports->errors[kind] = report_file_finish(&reports->files[kind], out);
    }
}

void report_set_write_schedtrace(struct report_set *reports) {
    summary_collect_scheduler(&reports->summary, &local_state_reader, reports->pid);
    output_init(&reports->out, STDERR_FILENO);
    summary_write_schedtrace(&reports->out, &reports->summary);
    output_flush(&reports->out);
}

// strerrordesc_np only indexes a table, so it is async-signal-safe.
void report_set_log_error(const struct report_set *reports, enum report_kind kind) {
    static const char variables[REPORT_KIND_COUNT][16] = {"GORO_STATS", "GORO_TRACE", "GORO_METRICS"};
    long error = reports->errors[kind];
    log_message("cannot write %s: %s (%s): %s", variables[kind], get_errno_name(error).text,
                strerrordesc_np((int)-error), reports->files[kind].path);
}

void report_set_disable(struct report_set *reports, enum report_kind kind) {
    reports->errors[kind] = 0;
    reports->files[kind].fd = -1;
}
