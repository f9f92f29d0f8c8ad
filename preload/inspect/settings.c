#include "preload/inspect/settings.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "preload/inspect/token.h"
#include "runtime/base/clock.h"
#include "runtime/base/string_buffer.h"
#include "runtime/core/heuristic.h"

enum { DEFAULT_TRACE_MEGABYTES = 32, DEFAULT_METRICS_INTERVAL_MS = 5000, MEBIBYTE = 1 << 20 };

static bool parse_count(struct token token, uint32_t min_value, uint32_t max_value, uint32_t *count) {
    uint64_t value = *count;
    bool is_valid = token_parse_number(token, min_value, max_value, &value);
    *count = (uint32_t)value;
    return is_valid;
}

// Rounds up to whole milliseconds.
static bool parse_interval(struct token token, uint64_t default_unit_ns, uint32_t min_ms,
                           uint32_t *interval_ms) {
    uint64_t nanoseconds;
    if (!token_parse_duration(token, default_unit_ns, &nanoseconds) ||
        nanoseconds < (uint64_t)min_ms * MILLISECOND || nanoseconds > (uint64_t)UINT32_MAX * MILLISECOND)
        return false;
    *interval_ms = (uint32_t)((nanoseconds + MILLISECOND - 1) / MILLISECOND);
    return true;
}

// Copies the name, because some servers overwrite their environment to set the process title. It avoids
// malloc, which may be the caller that is creating the first thread.
static bool parse_file_name(struct token token, const char **name) {
    size_t length = (size_t)(token.end - token.start);
    if (length >= PATH_MAX)
        return false;
    long copy = SYS(mmap, NULL, PATH_MAX, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *name = sys_failed(copy) ? NULL : memcpy((char *)copy, token.start, length);
    return true;
}

// For a report that can only go to a file. A false boolean disables it, and a true one names no file.
static bool parse_report_file(struct token token, const char **name) {
    bool is_enabled;
    if (token_parse_boolean(token, &is_enabled))
        return !is_enabled;
    return !token_equals(token, "-") && parse_file_name(token, name);
}

static bool parse_heuristic(struct token name, uint32_t *disabled_heuristics) {
    for (enum heuristic heuristic = 0; heuristic < HEURISTIC_COUNT; heuristic++) {
        if (token_equals(name, heuristic_get_name(heuristic))) {
            *disabled_heuristics |= 1U << heuristic;
            return true;
        }
    }
    return false;
}

static bool parse_debug_option(struct token name, struct token value, struct settings *settings) {
    if (token_equals(name, "disable"))
        return parse_heuristic(value, &settings->disabled_heuristics);
    if (token_equals(name, "chaos"))
        return settings->chaos = token_parse_number(value, 0, UINT64_MAX, &settings->chaos_seed);
    if (token_equals(name, "schedtrace"))
        return parse_interval(value, MILLISECOND, 0, &settings->schedtrace_ms);
    return false;
}

// Like memchr, which a program may interpose.
static const char *find_byte(const char *start, const char *end, char byte) {
    while (start < end && *start != byte)
        start++;
    return start < end ? start : NULL;
}

static bool parse_debug(struct token list, struct settings *settings) {
    struct settings parsed = *settings;
    for (const char *start = list.start; start < list.end;) {
        const char *comma = find_byte(start, list.end, ',');
        struct token option = token_trim(start, comma ? comma : list.end);
        const char *equals = find_byte(option.start, option.end, '=');
        if (option.start < option.end &&
            (!equals || !parse_debug_option(token_trim(option.start, equals),
                                            token_trim(equals + 1, option.end), &parsed)))
            return false;
        start = comma ? comma + 1 : list.end;
    }
    *settings = parsed;
    return true;
}

static bool parse_disable(struct token token, struct settings *settings) {
    return token_parse_boolean(token, &settings->disable);
}

static bool parse_strict(struct token token, struct settings *settings) {
    return token_parse_boolean(token, &settings->strict);
}

static bool parse_max_procs(struct token token, struct settings *settings) {
    return token_equals(token, "auto") || parse_count(token, 1, 1024, &settings->max_procs);
}

static bool parse_max_threads(struct token token, struct settings *settings) {
    return parse_count(token, 0, 1000000, &settings->max_threads);
}

static bool parse_no_children(struct token token, struct settings *settings) {
    return token_parse_boolean(token, &settings->no_children);
}

static bool parse_stats(struct token token, struct settings *settings) {
    if (token_parse_boolean(token, &settings->stats_to_stderr))
        return true;
    settings->stats_to_stderr = token_equals(token, "-");
    return settings->stats_to_stderr || parse_file_name(token, &settings->stats_file);
}

static bool parse_trace(struct token token, struct settings *settings) {
    return parse_report_file(token, &settings->trace_file);
}

static bool parse_trace_megabytes(struct token token, struct settings *settings) {
    uint64_t bytes;
    if (!token_parse_size(token, MEBIBYTE, &bytes) || bytes < MEBIBYTE || bytes > 16384UL * MEBIBYTE)
        return false;
    settings->trace_megabytes = (uint32_t)((bytes + MEBIBYTE - 1) / MEBIBYTE);
    return true;
}

static bool parse_metrics(struct token token, struct settings *settings) {
    return parse_report_file(token, &settings->metrics_file);
}

static bool parse_metrics_interval(struct token token, struct settings *settings) {
    return parse_interval(token, SECOND, 10, &settings->metrics_interval_ms);
}

static const struct variable {
    const char *name;
    bool (*parse)(struct token token, struct settings *settings);
    const char *expected;
} variables[] = {
    {"GORO_DISABLE", parse_disable, "1, true, yes or on; or 0, false, no or off"},
    {"GORO_STRICT", parse_strict, "1, true, yes or on; or 0, false, no or off"},
    {"GORO_MAXPROCS", parse_max_procs, "an integer from 1 to 1024, or auto"},
    {"GORO_MAXTHREADS", parse_max_threads, "an integer up to 1000000, or 0 for no limit"},
    {"GORO_NO_CHILDREN", parse_no_children, "1, true, yes or on; or 0, false, no or off"},
    {"GORO_STATS", parse_stats, "a file name, or - for stderr"},
    {"GORO_TRACE", parse_trace, "a file name, such as trace.json"},
    {"GORO_TRACE_MB", parse_trace_megabytes, "a size from 1M to 16G"},
    {"GORO_METRICS", parse_metrics, "a file name, such as goro.prom"},
    {"GORO_METRICS_INTERVAL", parse_metrics_interval, "a duration of at least 10ms, such as 15s"},
    {"GORO_DEBUG", parse_debug, "schedtrace=INTERVAL, chaos=SEED or disable=HEURISTIC, separated by commas"},
};

bool settings_read(struct settings *settings, settings_lookup *lookup,
                   invalid_setting_handler *report_invalid_setting) {
    bool all_valid = true;
    *settings = (struct settings){.trace_megabytes = DEFAULT_TRACE_MEGABYTES,
                                  .metrics_interval_ms = DEFAULT_METRICS_INTERVAL_MS};
    for (const struct variable *variable = variables; variable < variables + ARRAY_SIZE(variables);
         variable++) {
        const char *value = settings->disable ? NULL : lookup(variable->name);
        if (!value)
            continue;
        struct token token = token_from_string(value);
        if (token.start < token.end && !variable->parse(token, settings)) {
            if (report_invalid_setting)
                report_invalid_setting(variable->name, value, variable->expected);
            all_valid = false;
        }
    }
    return all_valid;
}

static const char *find_nearest_name(struct token name) {
    const struct variable *nearest = variables;
    for (const struct variable *variable = variables; variable < variables + ARRAY_SIZE(variables);
         variable++)
        if (token_get_edit_distance(name, variable->name) < token_get_edit_distance(name, nearest->name))
            nearest = variable;
    return nearest->name;
}

void settings_check_names(char *const *environment, unknown_setting_handler *report_unknown_setting) {
    for (; environment && *environment; environment++) {
        if (!string_skip_prefix(*environment, "GORO_"))
            continue;
        const struct token token = {*environment, string_find_byte(*environment, '=')};
        const char *nearest_name = find_nearest_name(token);
        if (string_skip_prefix(token.start, nearest_name) == token.end)
            continue;
        char name[64];
        struct string_buffer text = string_buffer_wrap(name, sizeof name);
        string_buffer_append_bytes(&text, token.start, (size_t)(token.end - token.start));
        report_unknown_setting(name, nearest_name);
    }
}
