// The subcommands, and their shared helpers.
#pragma once

#include <getopt.h>

#include "preload/inspect/debug_descriptor.h"
#include "preload/inspect/output.h"

// With EXIT_REFUSED, the last two follow env(1). Other statuses of `goro run` are the program's.
enum { EXIT_USAGE = 2, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

struct command {
    const char *name, *arguments, *description, *options;
    int (*main)(int argc, char **argv);
};
extern const struct command run_command, check_command, dump_command, stats_command, top_command;
extern const struct command compare_command, profile_command, trace_command;

// The hidden subcommand that `goro check` runs in a child process.
#define PROBE_COMMAND "--probe"
int probe_main(void);

extern struct output standard_output;

// Each writes one line to stderr, with control characters escaped.
void print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void exit_with_error(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Calls getopt_long, and exits after --help or a usage error. `short_options` must start with ":" or "+:".
int get_next_option(int argc, char **argv, const char *short_options, const struct option *options);
#define HELP_OPTION \
    { "help", no_argument, NULL, 'h' }

// Parses an integer from 1 to `max_count`, or exits with a usage error that starts with `description`.
long parse_count(const char *text, const char *description, long max_count);

// The same for a duration from 0.01 to 86400 seconds, with an optional unit. Returns nanoseconds.
int64_t parse_seconds(const char *text, const char *description);

// Parses the single argument after the options. Exits on a usage error.
int parse_pid(int argc, char **argv);

// Returns `memory`, or exits if it is NULL.
void *check_allocation(void *memory);

void flush_standard_output(void);
