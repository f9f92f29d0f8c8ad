// A process's reports: stats, trace and metrics.
#pragma once

#include "preload/inspect/settings.h"
#include "preload/inspect/summary.h"
#include "preload/report/report_file.h"

enum report_kind { REPORT_STATS, REPORT_TRACE, REPORT_METRICS, REPORT_KIND_COUNT };

// Includes all buffers for reporting. It is mapped only if a report is enabled.
struct report_set {
    int pid;
    bool stats_as_text; // on stderr
    struct report_file files[REPORT_KIND_COUNT];
    long errors[REPORT_KIND_COUNT];
    uint64_t dropped_count; // of trace events
    struct summary summary;
    struct output out;
};

// Resolves relative paths against `directory`. A report that is not enabled gets an empty path. Returns NULL
// if there is no memory.
struct report_set *report_set_create(const struct settings *settings, const char *directory);
void report_set_free(struct report_set *reports);

// Writes a valid report to an open file, in case the process is killed before it writes the final one.
void report_set_write_initial(struct report_set *reports, enum report_kind kind);

void report_set_write_final(struct report_set *reports);

// Ignores errors, since the next update may succeed.
void report_set_update_metrics(struct report_set *reports);

void report_set_write_schedtrace(struct report_set *reports);

// Logs the error in `errors[kind]`.
void report_set_log_error(const struct report_set *reports, enum report_kind kind);

// Clears the error, and excludes the report from later writes.
void report_set_disable(struct report_set *reports, enum report_kind kind);
