// `goro profile` unwinds stacks while the target runs, and looks up their symbols at the end.
#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/profile/collector.h"
#include "preload/cli/profile/launch.h"
#include "preload/cli/profile/writers.h"
#include "preload/cli/record/output_file.h"
#include "preload/cli/record/session.h"
#include "preload/cli/target.h"

#define POLL_INTERVAL_NS (50 * MILLISECOND)

enum { DEFAULT_FREQUENCY = 100 };

typedef void profile_writer(struct output *out);

struct profile_options {
    int64_t duration_ns;
    const char *path; // NULL for the top entries
    profile_writer *write;
};

static void set_type(const char *name) {
    static const char *const names[] = {[RECORDING_CPU] = "cpu",
                                        [RECORDING_BLOCK] = "block",
                                        [RECORDING_MUTEX] = "mutex",
                                        [RECORDING_SCHED] = "sched"};
    for (enum recording_kind kind = RECORDING_CPU; kind < ARRAY_SIZE(names); kind++) {
        if (!strcmp(name, names[kind])) {
            profile.type_name = names[kind];
            profile.request.kind = kind;
            return;
        }
    }
    exit_with_error(EXIT_USAGE, "the type must be cpu, block, mutex or sched, not '%s'", name);
}

static profile_writer *find_writer(const char *path) {
    static const struct {
        const char *extension;
        profile_writer *write;
    } formats[] = {
        {".pprof", profile_write_pprof},     {".prof", profile_write_pprof},
        {".pb.gz", profile_write_pprof},     {".folded", profile_write_folded},
        {".svg", profile_write_flame_graph},
    };
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        size_t length = strlen(formats[i].extension);
        if (strlen(path) >= length && !strcasecmp(path + strlen(path) - length, formats[i].extension))
            return formats[i].write;
    }
    exit_with_error(EXIT_USAGE,
                    "the output file's name must end in .pprof, .prof, .pb.gz, .folded or .svg, not '%s'",
                    path);
}

static struct profile_options read_options(int argc, char **argv) {
    static const struct option long_options[] = {
        {"type", required_argument, NULL, 't'},
        {"duration", required_argument, NULL, 'd'},
        {"output", required_argument, NULL, 'o'},
        {"frequency", required_argument, NULL, 'F'},
        HELP_OPTION,
        {0},
    };
    struct profile_options options = {NO_DEADLINE};
    set_type("cpu");
    profile.request.frequency = DEFAULT_FREQUENCY;
    for (int option; (option = get_next_option(argc, argv, ":ht:d:o:F:", long_options)) != -1;) {
        if (option == 't')
            set_type(optarg);
        else if (option == 'd')
            options.duration_ns = parse_seconds(optarg, "the duration");
        else if (option == 'F')
            profile.request.frequency =
                (uint32_t)parse_count(optarg, "the frequency", MAX_SAMPLING_FREQUENCY);
        else
            options.write = find_writer(options.path = optarg);
    }
    if (optind == argc)
        exit_with_error(EXIT_USAGE,
                        "profile requires a process id, or -- and a program; try 'goro profile --help'");
    if (strcmp(argv[optind - 1], "--") != 0 && !strchr("0123456789", *argv[optind]))
        exit_with_error(EXIT_USAGE, "'%s' is not a process id; put -- before a program", argv[optind]);
    return options;
}

static void record_profile(int64_t duration_ns) {
    profile.pid = target.pid;
    profile.start_realtime = read_kernel_clock(CLOCK_REALTIME);
    struct recording *recording = session_start(&profile.request, duration_ns);
    target_load_modules();
    while (session_wait(POLL_INTERVAL_NS))
        collector_poll(&recording->profile);
    session_stop();
    collector_finish(&recording->profile);
    profile.duration_ns = recording->end_time - recording->start_time;
}

static int profile_main(int argc, char **argv) {
    const struct profile_options options = read_options(argc, argv);
    bool is_launching = !strcmp(argv[optind - 1], "--");
    if (options.path)
        output_file_check(options.path);
    target_open(is_launching ? launch_program(argv + optind) : parse_pid(argc, argv));
    record_profile(options.duration_ns);
    profile_resolve_symbols();
    if (options.path) {
        options.write(output_file_open(options.path));
        output_file_close();
    } else {
        profile_write_top_entries(&standard_output);
        flush_standard_output();
    }
    return is_launching && !session_was_terminated() ? launch_wait_for_exit() : EXIT_SUCCESS;
}

const struct command profile_command = {
    .name = "profile",
    .arguments = "[OPTION...] (PID | -- PROGRAM [ARGUMENT...])",
    .description = "Sample where each thread uses the CPU, or waits",
    .options =
        "  -t, --type TYPE      cpu (the default), block, mutex or sched\n"
        "  -o, --output FILE    write FILE.pprof, FILE.folded or FILE.svg (default: print the top entries)\n"
        "  -d, --duration SECONDS\n"
        "                       stop after SECONDS (default: at Ctrl-C, or when the process ends)\n"
        "  -F, --frequency HZ   sample HZ times a second, from 1 to 1000 (default: 100)\n",
    .main = profile_main,
};
