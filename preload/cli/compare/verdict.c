#include "preload/cli/compare/verdict.h"

#include <stdarg.h>
#include <stdio.h>

#include "preload/inspect/output.h"

// The smallest share of the wall time that counts as a difference, or as a reason for one.
#define MIN_EFFECT 0.01

// Rough costs, which only select the counters that are worth a mention.
#define CONTEXT_SWITCH_NS 2e3
#define TRAP_NS 2e3
#define HANDOFF_NS 5e3

__attribute__((format(printf, 2, 3))) static void add_reason(struct comparison *comparison,
                                                             const char *format, ...) {
    if (comparison->reason_count == MAX_REASON_COUNT)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(comparison->reasons[comparison->reason_count++], sizeof *comparison->reasons, format,
              arguments);
    va_end(arguments);
}

static enum verdict classify_ratio(struct estimate ratio) {
    if (ratio.high < 1 - MIN_EFFECT)
        return VERDICT_FASTER;
    return ratio.low > 1 + MIN_EFFECT ? VERDICT_SLOWER : VERDICT_NO_DIFFERENCE;
}

static double get_mean(const struct comparison *comparison, enum measure measure, enum side side) {
    return comparison->means[measure][side].value;
}

static bool is_significant(const struct comparison *comparison, double event_count, double cost_ns) {
    return event_count * cost_ns > MIN_EFFECT * get_mean(comparison, MEASURE_WALL_NS, SIDE_NATIVE);
}

static void explain_switches(struct comparison *comparison) {
    double native_count = get_mean(comparison, MEASURE_CONTEXT_SWITCHES, SIDE_NATIVE);
    double goro_count = get_mean(comparison, MEASURE_CONTEXT_SWITCHES, SIDE_GORO);
    double cpu_ns = get_mean(comparison, MEASURE_CPU_NS, SIDE_NATIVE);
    double busy_share = cpu_ns / get_mean(comparison, MEASURE_WALL_NS, SIDE_NATIVE);
    if (is_significant(comparison, native_count - goro_count, CONTEXT_SWITCH_NS)) {
        add_reason(comparison, "Kernel context switches fell from %.0f to %.0f.", native_count, goro_count);
        if (comparison->verdict == VERDICT_NO_DIFFERENCE)
            add_reason(comparison,
                       "If the run lasts for a fixed time, give it a fixed amount of work instead.");
    } else if (is_significant(comparison, goro_count - native_count, CONTEXT_SWITCH_NS)) {
        add_reason(comparison, "Kernel context switches rose from %.0f to %.0f.", native_count, goro_count);
    } else if (busy_share < 0.1) {
        add_reason(comparison, "The program mostly waits: natively it uses %.1f%% of one CPU.",
                   100 * busy_share);
    } else if (!is_significant(comparison, native_count, CONTEXT_SWITCH_NS)) {
        add_reason(comparison, "There are few context switches to save: natively, one per %s of CPU time.",
                   format_duration((uint64_t)(cpu_ns / MAX(native_count, 1.0))).text);
    }
}

static void explain_counters(struct comparison *comparison) {
    const struct run_counters *counters = &comparison->counters;
    add_reason(comparison,
               "Threads created: %ld. goro started %ld kernel threads, and made %ld switches in user space.",
               counters->created_count, counters->kernel_thread_count, counters->switch_count);
    explain_switches(comparison);
    if (counters->kernel_mode_reason[0])
        add_reason(comparison,
                   "The program entered the kernel-thread mode (%s), in which threads are not multiplexed.",
                   counters->kernel_mode_reason);
    if (counters->lock_reason[0])
        add_reason(comparison,
                   "Threads locked to a kernel thread at exit: %ld, most often for the reason '%s'.",
                   counters->locked_count, counters->lock_reason);
    if (is_significant(comparison, (double)counters->handoff_count, HANDOFF_NS))
        add_reason(comparison, "%ld calls blocked in the kernel, and each needed a hand-off.",
                   counters->handoff_count);
    if (is_significant(comparison, (double)counters->trap_count, TRAP_NS))
        add_reason(comparison, "%ld syscalls trapped, because their code cannot be patched.",
                   counters->trap_count);
}

static void explain_verdict(struct comparison *comparison) {
    const struct estimate wall = comparison->ratios[MEASURE_WALL_NS];
    if (comparison->status && !comparison->has_load)
        add_reason(comparison, "Every run ended with %s, so the program may not have done its work.",
                   format_wait_status(comparison->status).text);
    if (comparison->fallback_reason.text[0])
        add_reason(comparison, "goro fell back to native threads: %s.", comparison->fallback_reason.text);
    if (comparison->counters.process_count)
        explain_counters(comparison);
    else if (!comparison->fallback_reason.text[0])
        add_reason(comparison, "No process reported a thread, so goro only added the time to load it.");
    if (comparison->verdict == VERDICT_NO_DIFFERENCE && wall.high > 1.1 * wall.low)
        add_reason(
            comparison,
            "The runs vary too much to show a small difference; use more of them, or an idle machine.");
}

void comparison_evaluate(struct comparison *comparison) {
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        double(*samples)[MAX_RUN_COUNT] = comparison->samples[measure];
        for (enum side side = 0; side < SIDE_COUNT; side++)
            comparison->means[measure][side] = estimate_mean(samples[side], comparison->run_count);
        comparison->ratios[measure] =
            estimate_ratio(samples[SIDE_GORO], samples[SIDE_NATIVE], comparison->run_count);
    }
    comparison->verdict = classify_ratio(comparison->ratios[MEASURE_WALL_NS]);
    explain_verdict(comparison);
}
