// `goro compare` makes one unmeasured run on each side, and then pairs of runs in alternating order. Only the
// unmeasured run collects goro's counters, since writing them takes time.
#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/compare/formats.h"
#include "preload/cli/compare/progress.h"
#include "preload/cli/library.h"
#include "preload/cli/program.h"
#include "preload/inspect/settings.h"
#include "preload/inspect/state_reader.h"

enum { OPTION_JSON = 256, OPTION_LOAD, OPTION_READY };
enum { DEFAULT_RUN_COUNT = 10 };

static struct comparison comparison;

static size_t parse_run_count(const char *text) {
    long count = parse_count(text, "the number of runs", MAX_RUN_COUNT);
    if (count < 2)
        exit_with_error(EXIT_USAGE, "a confidence interval needs at least 2 runs");
    return (size_t)count;
}

// Returns true if the output is to be JSON.
static bool read_options(int argc, char **argv, struct workload *workload) {
    static const struct option options[] = {
        {"runs", required_argument, NULL, 'n'},
        {"json", no_argument, NULL, OPTION_JSON},
        {"load", required_argument, NULL, OPTION_LOAD},
        {"ready", required_argument, NULL, OPTION_READY},
        HELP_OPTION,
        {0},
    };
    bool as_json = false;
    comparison.run_count = DEFAULT_RUN_COUNT;
    for (int option; (option = get_next_option(argc, argv, "+:hn:", options)) != -1;) {
        if (option == 'n')
            comparison.run_count = parse_run_count(optarg);
        else if (option == OPTION_LOAD)
            workload->load_command = optarg;
        else if (option == OPTION_READY)
            workload->ready_command = optarg;
        else
            as_json = true;
    }
    if (optind == argc)
        exit_with_error(EXIT_USAGE, "compare requires a program; try 'goro compare --help'");
    if (workload->ready_command && !workload->load_command)
        exit_with_error(EXIT_USAGE, "--ready requires --load");
    if (!workload->ready_command)
        workload->ready_command = workload->load_command;
    workload->argv = argv + optind;
    comparison.has_load = workload->load_command;
    return as_json;
}

static void reject_setting(const char *name, const char *value, const char *expected) {
    exit_with_error(EXIT_FAILURE, "%s must be %s, not '%s'", name, expected, value);
}

static void check_prerequisites(const char *name) {
    struct settings settings;
    settings_read(&settings, getenv, reject_setting);
    if (settings.disable)
        exit_with_error(EXIT_FAILURE, "cannot compare while GORO_DISABLE is set");
    struct program program;
    int error = program_examine(name, &program);
    if (error)
        exit_with_error(EXIT_FAILURE, "cannot run %s: %s", name, strerror(error));
    if (program.problem)
        exit_with_error(EXIT_FAILURE, "cannot compare: %s %s", program.path, program.problem);
}

static void check_status(const struct trial *trial, enum side side) {
    if (trial->status == comparison.status)
        return;
    const char *line = trial->last_stderr_line.text;
    progress_clear();
    exit_with_error(
        EXIT_FAILURE,
        "the exit statuses differ: the first native run ended with %s, and a later run %s with %s%s%s",
        format_wait_status(comparison.status).text, get_side_description(side),
        format_wait_status(trial->status).text, *line ? "; its stderr ends with: " : "", line);
}

static void run_warm_up(const struct workload *workload) {
    progress_show("warming up %s", get_side_description(SIDE_NATIVE));
    comparison.status = trial_run(workload, SIDE_NATIVE, NULL).status;
    progress_show("warming up %s", get_side_description(SIDE_GORO));
    const struct trial trial = trial_run(workload, SIDE_GORO, stats_files_prepare());
    check_status(&trial, SIDE_GORO);
    comparison.counters = stats_files_read();
    comparison.fallback_reason = trial.fallback_reason;
}

static void run_pairs(const struct workload *workload, int64_t start_time) {
    for (size_t i = 0; i < SIDE_COUNT * comparison.run_count; i++) {
        size_t pair_index = i / SIDE_COUNT;
        enum side side = (i + pair_index) % SIDE_COUNT;
        uint64_t trial_ns = (uint64_t)(read_kernel_clock(CLOCK_MONOTONIC) - start_time) / (SIDE_COUNT + i);
        progress_show("run %zu of %zu %s, about %s left", pair_index + 1, comparison.run_count,
                      get_side_description(side),
                      format_duration(trial_ns * (SIDE_COUNT * comparison.run_count - i)).text);
        const struct trial trial = trial_run(workload, side, NULL);
        check_status(&trial, side);
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            comparison.samples[measure][side][pair_index] = trial.measures[measure];
    }
    progress_clear();
}

static int compare_main(int argc, char **argv) {
    struct workload workload = {0};
    bool as_json = read_options(argc, argv, &workload);
    check_prerequisites(workload.argv[0]);
    workload.library = library_find(EXIT_FAILURE);
    library_preload(workload.library); // exits here, and not in a child, if the path cannot be preloaded
    library_remove_preload();
    children_init();
    atexit(progress_clear);
    int64_t start_time = read_kernel_clock(CLOCK_MONOTONIC);
    run_warm_up(&workload);
    run_pairs(&workload, start_time);
    comparison_evaluate(&comparison);
    if (as_json)
        comparison_write_json(&standard_output, &comparison);
    else
        comparison_write_text(&standard_output, &comparison);
    return EXIT_SUCCESS;
}

const struct command compare_command = {
    .name = "compare",
    .arguments = "[OPTION...] [--] PROGRAM [ARGUMENT...]",
    .description = "Measure whether a program is faster under goro",
    .options = "  -n, --runs RUNS      measure RUNS runs natively and RUNS under goro (default: 10)\n"
               "      --load COMMAND   treat the program as a server, and time this shell command\n"
               "      --ready COMMAND  repeat this until it succeeds before each load (default: the load)\n"
               "      --json           write JSON\n",
    .main = compare_main,
};
