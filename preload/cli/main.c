#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/inspect/version.h"

static const struct command *const commands[] = {
    &run_command, &check_command,   &compare_command, &dump_command, &stats_command,
    &top_command, &profile_command, &trace_command,   NULL,
};

static const struct command *find_command(const char *name) {
    for (const struct command *const *command = commands; *command; command++)
        if (!strcmp((*command)->name, name))
            return *command;
    exit_with_error(EXIT_USAGE, "unknown %s '%s'; try 'goro --help'", *name == '-' ? "option" : "command",
                    name);
}

static void write_overview(struct output *out) {
    output_format(out, "Usage: goro COMMAND [ARGUMENT...]\n"
                       "Runs a program's threads as goroutines, and inspects them.\n\nCommands:\n");
    for (const struct command *const *command = commands; *command; command++)
        output_format(out, "  %-9s%s\n", (*command)->name, (*command)->description);
    output_format(out, "\nOptions:\n"
                       "  -h, --help     show this help\n"
                       "  -V, --version  show the version\n\n"
                       "See 'goro COMMAND --help', and 'man goro' for the GORO_* settings.\n");
}

static void write_help(struct output *out, const struct command *command) {
    output_format(out, "Usage: goro %s %s\n%s.\n\nOptions:\n%s  -h, --help           show this help\n",
                  command->name, command->arguments, command->description, command->options);
}

int get_next_option(int argc, char **argv, const char *short_options, const struct option *options) {
    int option = getopt_long(argc, argv, short_options, options, NULL);
    if (option == 'h') {
        write_help(&standard_output, find_command(argv[0]));
        flush_standard_output();
        exit(EXIT_SUCCESS);
    }
    if (option != '?' && option != ':')
        return option;
    const char letter[] = {'-', (char)optopt, '\0'};
    exit_with_error(EXIT_USAGE, "option '%s' %s; try 'goro %s --help'",
                    optopt && strncmp(argv[optind - 1], "--", 2) != 0 ? letter : argv[optind - 1],
                    option == ':' ? "requires a value" : "is not valid", argv[0]);
}

static bool is_one_of(const char *argument, const char *first, const char *second) {
    return !strcmp(argument, first) || !strcmp(argument, second);
}

int main(int argc, char **argv) {
    int status = EXIT_SUCCESS;
    if (argc < 2)
        exit_with_error(EXIT_USAGE, "a command is required; try 'goro --help'");
    if (!strcmp(argv[1], "help") && argc > 2)
        write_help(&standard_output, find_command(argv[2]));
    else if (!strcmp(argv[1], "help") || is_one_of(argv[1], "-h", "--help"))
        write_overview(&standard_output);
    else if (is_one_of(argv[1], "-V", "--version"))
        output_format(&standard_output, "goro %s\n", GORO_BUILD_VERSION);
    else if (!strcmp(argv[1], PROBE_COMMAND))
        status = probe_main();
    else
        status = find_command(argv[1])->main(argc - 1, argv + 1);
    flush_standard_output();
    return status;
}
