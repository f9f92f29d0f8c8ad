// The thread names and the functions that have the most time, for a terminal.
#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/profile/writers.h"

enum { MAX_THREAD_ROWS = 10, MAX_FUNCTION_ROWS = 20 };

struct row {
    const struct text *name, *reason; // either may be NULL
    int tid;
    size_t thread_count;
    int64_t time_ns;
};

static int compare_keys(const void *a, const void *b) {
    const struct row *first = a, *second = b;
    int order = memcmp(first, second, offsetof(struct row, tid));
    return order ? order : (first->tid > second->tid) - (first->tid < second->tid);
}

static int compare_times(const void *a, const void *b) {
    const struct row *first = a, *second = b;
    return (first->time_ns < second->time_ns) - (first->time_ns > second->time_ns);
}

// Returns a row per name and reason, in order of time, and sets `count`.
static struct row *build_rows(struct row (*get_key)(const struct sample *sample), size_t *count) {
    struct row *rows = check_allocation(calloc(profile.sample_count, sizeof *rows)), *row = rows;
    for (const struct sample *sample = profile.samples; sample; sample = sample->next, row++) {
        *row = get_key(sample);
        row->tid = sample->tid;
        row->thread_count = 1;
        row->time_ns = sample->time_ns;
    }
    qsort(rows, profile.sample_count, sizeof *rows, compare_keys);
    struct row *total = rows;
    for (row = rows + 1; row < rows + profile.sample_count; row++) {
        if (row->name != total->name || row->reason != total->reason) {
            *++total = *row;
            continue;
        }
        total->thread_count += row->tid != total->tid;
        total->tid = row->tid;
        total->time_ns += row->time_ns;
    }
    *count = (size_t)(total - rows) + 1;
    qsort(rows, *count, sizeof *rows, compare_times);
    return rows;
}

static struct row get_thread_key(const struct sample *sample) {
    return (struct row){sample->thread_name};
}

static bool is_in_system_library(const struct location *location) {
    static const char *const prefixes[] = {"libc.so", "libgoro", "libstdc++.so", "ld-linux"};
    for (size_t i = 0; location->module && i < ARRAY_SIZE(prefixes); i++)
        if (string_skip_prefix(get_module_basename(location->module), prefixes[i]))
            return true;
    return false;
}

// Every wait is in libc, so a wait is listed under the program's function that called libc.
static struct row get_function_key(const struct sample *sample) {
    struct row row = {.reason = sample->reason ? sample->reason->label : NULL};
    const struct stack *stack = sample->stack;
    if (stack->depth)
        row.name = stack->locations[0]->frames[0].function;
    for (size_t i = 0; profile.request.kind != RECORDING_CPU && i < stack->depth; i++) {
        const struct location *location = stack->locations[i];
        if (!is_in_system_library(location)) {
            row.name = location->frames[location->frame_count - 1].function;
            break;
        }
    }
    return row;
}

static void write_time(struct output *out, const struct row *row) {
    char text[32];
    snprintf(text, sizeof text, "%8s %5.1f%%", format_duration((uint64_t)row->time_ns).text,
             profile_get_percent(row->time_ns));
    output_format(out, "%s  ", text);
}

void profile_write_top_entries(struct output *out) {
    profile_write_title(out);
    output_format(out, "\n");
    if (!profile.sample_count)
        return;
    size_t count;
    struct row *rows = build_rows(get_thread_key, &count);
    output_format(out, "\n    TIME  SHARE  THREAD\n");
    for (const struct row *row = rows; row < rows + MIN(count, MAX_THREAD_ROWS); row++) {
        write_time(out, row);
        if (row->thread_count > 1)
            output_format(out, "\"%s\" (%zu threads)\n", row->name->characters, row->thread_count);
        else if (row->tid)
            output_format(out, "\"%s\" (tid %d)\n", row->name->characters, row->tid);
        else
            output_format(out, "%s\n", row->name->characters);
    }
    free(rows);
    rows = build_rows(get_function_key, &count);
    output_format(out, "\n    TIME  SHARE  FUNCTION\n");
    for (const struct row *row = rows; row < rows + MIN(count, MAX_FUNCTION_ROWS); row++) {
        write_time(out, row);
        output_format(out, "%s%s%s\n", row->reason ? row->reason->characters : "",
                      row->reason && row->name ? " in " : "", row->name ? row->name->characters : "");
    }
    free(rows);
}
