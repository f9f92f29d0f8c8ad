#include "preload/cli/compare/formats.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "preload/cli/command.h"

static const char *const verdict_names[] = {[VERDICT_NO_DIFFERENCE] = "no measurable difference",
                                            [VERDICT_FASTER] = "faster",
                                            [VERDICT_SLOWER] = "slower"};

static const struct {
    const char *label, *key;
} measure_names[MEASURE_COUNT] = {
    [MEASURE_WALL_NS] = {"wall time", "wall_time_ns"},
    [MEASURE_CPU_NS] = {"CPU time", "cpu_time_ns"},
    [MEASURE_PEAK_BYTES] = {"peak memory", "peak_memory_bytes"},
    [MEASURE_CONTEXT_SWITCHES] = {"context switches", "context_switches"},
};

struct cell {
    char text[64];
};

// The margin is a percentage, so that it needs no unit.
static struct cell format_mean(enum measure measure, struct estimate mean) {
    struct cell cell;
    double margin_percent = 100 * (mean.high - mean.value) / MAX(mean.value, 1.0);
    if (measure == MEASURE_PEAK_BYTES)
        snprintf(cell.text, sizeof cell.text, "%.1fMiB +-%.1f%%", mean.value / (1 << 20), margin_percent);
    else if (measure == MEASURE_CONTEXT_SWITCHES)
        snprintf(cell.text, sizeof cell.text, "%.0f +-%.1f%%", mean.value, margin_percent);
    else if (mean.value < SECOND)
        snprintf(cell.text, sizeof cell.text, "%.2fms +-%.1f%%", mean.value / MILLISECOND, margin_percent);
    else
        snprintf(cell.text, sizeof cell.text, "%.3fs +-%.1f%%", mean.value / SECOND, margin_percent);
    return cell;
}

static struct cell format_ratio(struct estimate ratio) {
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%#.3g (%#.3g to %#.3g)", ratio.value, ratio.low, ratio.high);
    return cell;
}

static void write_verdict(struct output *out, const struct comparison *comparison) {
    double ratio = comparison->ratios[MEASURE_WALL_NS].value;
    struct cell factor = {""};
    if (comparison->verdict != VERDICT_NO_DIFFERENCE)
        snprintf(factor.text, sizeof factor.text, " under goro, by a factor of %.2f", MAX(ratio, 1 / ratio));
    output_format(out, "\nverdict: %s%s\n", verdict_names[comparison->verdict], factor.text);
    for (size_t i = 0; i < comparison->reason_count; i++) {
        output_format(out, "  ");
        output_escaped(out, comparison->reasons[i]);
        output_format(out, "\n");
    }
}

void comparison_write_text(struct output *out, const struct comparison *comparison) {
    output_format(out, "%lu runs each, all with %s; means and 95%% confidence intervals\n\n",
                  comparison->run_count, format_wait_status(comparison->status).text);
    output_format(out, "%-17s %-18s %-18s %s\n", "", "native", "goro", "goro / native");
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        bool is_load = measure == MEASURE_WALL_NS && comparison->has_load;
        output_format(out, "%-17s %-18s %-18s %s\n",
                      is_load ? "wall time of load" : measure_names[measure].label,
                      format_mean(measure, comparison->means[measure][SIDE_NATIVE]).text,
                      format_mean(measure, comparison->means[measure][SIDE_GORO]).text,
                      format_ratio(comparison->ratios[measure]).text);
    }
    write_verdict(out, comparison);
}

static json_t *pack_estimate(struct estimate estimate) {
    return json_pack("{s:f, s:f, s:f}", "mean", estimate.value, "low", estimate.low, "high", estimate.high);
}

static json_t *pack_side(const struct comparison *comparison, enum measure measure, enum side side) {
    json_t *object = pack_estimate(comparison->means[measure][side]), *samples = json_array();
    for (size_t i = 0; i < comparison->run_count; i++)
        json_array_append_new(samples, json_integer((json_int_t)comparison->samples[measure][side][i]));
    json_object_set_new(object, "samples", samples);
    return object;
}

static json_t *pack_counters(const struct run_counters *counters) {
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "processes", (json_int_t)counters->process_count,
                     "threads_created", (json_int_t)counters->created_count, "kernel_threads_started",
                     (json_int_t)counters->kernel_thread_count, "switches",
                     (json_int_t)counters->switch_count, "handoffs", (json_int_t)counters->handoff_count,
                     "traps", (json_int_t)counters->trap_count, "locked_threads",
                     (json_int_t)counters->locked_count);
}

void comparison_write_json(struct output *out, const struct comparison *comparison) {
    int status = comparison->status;
    json_t *reasons = json_array();
    for (size_t i = 0; i < comparison->reason_count; i++)
        json_array_append_new(reasons, json_string(comparison->reasons[i]));
    json_t *root = json_pack("{s:s, s:o, s:i, s:i, s:o}", "verdict", verdict_names[comparison->verdict],
                             "reasons", reasons, "runs", (int)comparison->run_count, "exit_status",
                             WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status), "counters",
                             pack_counters(&comparison->counters));
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        json_object_set_new(root, measure_names[measure].key,
                            json_pack("{s:o, s:o, s:o}", "native",
                                      pack_side(comparison, measure, SIDE_NATIVE), "goro",
                                      pack_side(comparison, measure, SIDE_GORO), "ratio",
                                      pack_estimate(comparison->ratios[measure])));
    char *text =
        check_allocation(json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12)));
    output_bytes(out, text, strlen(text));
    output_format(out, "\n");
    free(text);
    json_decref(root);
}
