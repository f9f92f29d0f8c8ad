// `goro run` only sets variables and execs, so the pid, signals and exit status are the program's.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "preload/cli/library.h"
#include "preload/cli/program.h"
#include "preload/inspect/settings.h"
#include "preload/inspect/token.h"
#include "runtime/runtime.h"

enum { OPTION_STATS = 256, OPTION_TRACE, OPTION_NO_CHILDREN };

// Whether `value` is a keyword of a report's variable, such as "-" or "off".
static bool is_keyword(const char *value) {
    bool is_enabled;
    return !strcmp(value, "-") || token_parse_boolean(token_from_string(value), &is_enabled);
}

// Stores an absolute path, since a child process may start in another directory.
static void set_path_variable(const char *variable, const char *name) {
    char directory[PATH_MAX], path[3 * PATH_MAX];
    struct string_buffer text = string_buffer_wrap(path, sizeof path);
    if (!*name)
        exit_with_error(EXIT_USAGE, "the file name for %s is empty", variable);
    if (*name != '/' && !is_keyword(name) && getcwd(directory, sizeof directory)) {
        for (const char *character = directory; *character; character++)
            string_buffer_append_bytes(&text, *character == '%' ? "%%" : character,
                                       *character == '%' ? 2 : 1);
        string_buffer_append(&text, "/");
    }
    string_buffer_append(&text, name);
    setenv(variable, path, true);
}

// Returns true if the program directly follows --stats, and so may have been meant as its file.
static bool read_options(int argc, char **argv) {
    static const struct option options[] = {
        {"procs", required_argument, NULL, 'p'},
        {"stats", optional_argument, NULL, OPTION_STATS},
        {"trace", required_argument, NULL, OPTION_TRACE},
        {"no-children", no_argument, NULL, OPTION_NO_CHILDREN},
        HELP_OPTION,
        {0},
    };
    for (int option; (option = get_next_option(argc, argv, "+:hp:", options)) != -1;) {
        const char *value = optarg ? optarg : "-"; // optional only for --stats
        if (option == 'p') {
            if (!token_equals(token_from_string(value), "auto"))
                parse_count(value, "the number of Ps", MAX_P_COUNT);
            setenv("GORO_MAXPROCS", value, true);
        } else if (option == OPTION_STATS) {
            set_path_variable("GORO_STATS", value);
        } else if (option == OPTION_TRACE) {
            set_path_variable("GORO_TRACE", value);
        } else {
            setenv("GORO_NO_CHILDREN", "1", true);
        }
    }
    if (optind == argc)
        exit_with_error(EXIT_USAGE, "run requires a program; try 'goro run --help'");
    return !strcmp(argv[optind - 1], "--stats");
}

// The library reports its own fallbacks. This covers the programs for which it cannot, or is silent.
static void report_unsupported_program(const struct program *program) {
    struct settings settings;
    settings_read(&settings, getenv, NULL);
    if (!program->problem || settings.disable)
        return;
    print_warning("%s[%d]: %s%s %s", basename(program->path), getpid(),
                  settings.strict ? STRICT_FAILURE_MESSAGE_PREFIX : FALLBACK_MESSAGE_PREFIX, program->path,
                  program->problem);
    if (settings.strict)
        exit(EXIT_REFUSED);
}

static int run_main(int argc, char **argv) {
    bool follows_stats_option = read_options(argc, argv);
    const char *library = library_find(EXIT_REFUSED);
    struct program program;
    int error = program_examine(argv[optind], &program);
    if (!error) {
        report_unsupported_program(&program);
        if (!program.rejects_library)
            library_preload(library);
        execvp(argv[optind], argv + optind);
        error = errno;
    }
    const char *name = argv[optind];
    int status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
    if (follows_stats_option)
        exit_with_error(status, "cannot run %s: %s; to write the stats to that file, use --stats=%s", name,
                        strerror(error), name);
    exit_with_error(status, "cannot run %s: %s", name, strerror(error));
}

const struct command run_command = {
    .name = "run",
    .arguments = "[OPTION...] [--] PROGRAM [ARGUMENT...]",
    .description = "Run a program with its threads as goroutines",
    .options =
        "  -p, --procs N        run N goroutines at a time (default: one per CPU)\n"
        "      --stats[=FILE]   at exit, show the scheduler statistics on stderr, or write them as JSON\n"
        "      --trace FILE     write a trace for Perfetto; %p in a file name is the pid\n"
        "      --no-children    leave the program's child processes on native threads\n",
    .main = run_main,
};
