// The GORO_* environment variables.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct settings {
    uint32_t max_procs;   // 0 follows the CPU count
    uint32_t max_threads; // 0 is no limit
    bool strict, disable, no_children;
    uint32_t disabled_heuristics; // a bit for each enum heuristic
    bool chaos;
    uint64_t chaos_seed;
    uint32_t schedtrace_ms; // 0 disables it
    bool stats_to_stderr;
    const char *stats_file, *trace_file; // or NULL
    uint32_t trace_megabytes;
    const char *metrics_file; // or NULL
    uint32_t metrics_interval_ms;
};

typedef char *settings_lookup(const char *name);
typedef void invalid_setting_handler(const char *name, const char *value, const char *expected);

// An invalid value leaves the default, and is passed to `report_invalid_setting` unless that is NULL. Returns
// false if any value was invalid.
bool settings_read(struct settings *settings, settings_lookup *lookup,
                   invalid_setting_handler *report_invalid_setting);

typedef void unknown_setting_handler(const char *name, const char *nearest_name);

// Reports each variable in `environment` whose name starts with GORO_ and is not that of a setting.
void settings_check_names(char *const *environment, unknown_setting_handler *report_unknown_setting);

static inline bool settings_has_report(const struct settings *settings) {
    return settings->stats_file || settings->stats_to_stderr || settings->trace_file ||
           settings->metrics_file;
}
