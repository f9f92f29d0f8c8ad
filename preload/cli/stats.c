#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/target.h"
#include "preload/cli/thread_formats.h"
#include "preload/cli/thread_table.h"

enum { OPTION_JSON = 256, OPTION_FORMAT, OPTION_THREADS };

static void write_text(struct output *out, const struct summary *summary, bool has_threads) {
    summary_write_text(out, summary);
    if (has_threads && summary->phase != PHASE_DORMANT)
        threads_write_text(out);
}

static void write_json(struct output *out, const struct summary *summary, bool has_threads) {
    summary_write_json_members(out, summary);
    if (has_threads)
        threads_write_json_member(out);
    output_format(out, "\n}\n");
}

static void write_metrics(struct metrics_writer writer, bool has_threads) {
    summary_write_metrics(&writer);
    if (has_threads)
        threads_write_metrics(&writer);
    metrics_finish(&writer);
}

static void write_openmetrics(struct output *out, const struct summary *summary, bool has_threads) {
    write_metrics((struct metrics_writer){out, summary, METRICS_OPENMETRICS}, has_threads);
}

static void write_prometheus(struct output *out, const struct summary *summary, bool has_threads) {
    write_metrics((struct metrics_writer){out, summary, METRICS_PROMETHEUS}, has_threads);
}

static const struct format {
    const char *name;
    void (*write)(struct output *out, const struct summary *summary, bool has_threads);
} formats[] = {{"text", write_text},
               {"json", write_json},
               {"openmetrics", write_openmetrics},
               {"prometheus", write_prometheus}};

static const struct format *find_format(const char *name) {
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (!strcasecmp(formats[i].name, name))
            return &formats[i];
    exit_with_error(EXIT_USAGE, "the format must be text, json, openmetrics or prometheus, not '%s'", name);
}

static int stats_main(int argc, char **argv) {
    static const struct option options[] = {
        {"format", required_argument, NULL, OPTION_FORMAT},
        {"json", no_argument, NULL, OPTION_JSON},
        {"threads", no_argument, NULL, OPTION_THREADS},
        HELP_OPTION,
        {0},
    };
    static struct summary summary;
    const struct format *format = find_format("text");
    bool has_threads = false;
    for (int option; (option = get_next_option(argc, argv, ":h", options)) != -1;) {
        if (option == OPTION_THREADS)
            has_threads = true;
        else
            format = find_format(option == OPTION_JSON ? "json" : optarg);
    }
    target_open(parse_pid(argc, argv));
    summary_collect(&summary, &target.reader, target.pid);
    if (has_threads && summary.phase != PHASE_DORMANT) {
        thread_table_update();
        thread_table_sort(SORT_TOTAL_CPU, false);
    }
    if (!target_is_alive())
        exit_with_error(EXIT_FAILURE, "process %d has ended", target.pid);
    format->write(&standard_output, &summary, has_threads);
    return EXIT_SUCCESS;
}

const struct command stats_command = {
    .name = "stats",
    .arguments = "[--format FORMAT] [--threads] PID",
    .description = "Show the scheduler statistics of a process",
    .options = "      --format FORMAT  text (the default), json, openmetrics or prometheus\n"
               "      --json           the same as --format json; GORO_STATS writes this too\n"
               "      --threads        add each thread's CPU time, switches and run-queue delay\n",
    .main = stats_main,
};
