#include "preload/cli/command.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/inspect/token.h"
#include "runtime/runtime.h"

struct output standard_output = {.fd = STDOUT_FILENO};

__attribute__((format(printf, 1, 0))) static void write_line(const char *format, va_list arguments) {
    static struct output out = {.fd = STDERR_FILENO};
    char line[2 * PATH_MAX];
    vsnprintf(line, sizeof line, format, arguments);
    output_format(&out, "goro: ");
    output_escaped(&out, line);
    output_format(&out, "\n");
    output_flush(&out);
}

void print_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void exit_with_error(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
    exit(status);
}

long parse_count(const char *text, const char *description, long max_count) {
    uint64_t count;
    const char *end = string_parse_number(text, 10, &count);
    if (!end || *end || count < 1 || count > (uint64_t)max_count)
        exit_with_error(EXIT_USAGE, "%s must be an integer from 1 to %ld, not '%s'", description, max_count,
                        text);
    return (long)count;
}

int64_t parse_seconds(const char *text, const char *description) {
    uint64_t duration_ns;
    if (!token_parse_duration(token_from_string(text), SECOND, &duration_ns) ||
        duration_ns < 10 * MILLISECOND || duration_ns > 86400 * SECOND)
        exit_with_error(EXIT_USAGE, "%s must be from 0.01 to 86400 seconds, not '%s'", description, text);
    return (int64_t)duration_ns;
}

int parse_pid(int argc, char **argv) {
    if (argc - optind != 1)
        exit_with_error(EXIT_USAGE, "%s takes one process id; try 'goro %s --help'", argv[0], argv[0]);
    return (int)parse_count(argv[optind], "a process id", INT_MAX);
}

void *check_allocation(void *memory) {
    if (!memory)
        exit_with_error(EXIT_FAILURE, "out of memory");
    return memory;
}

void flush_standard_output(void) {
    if (output_flush(&standard_output))
        exit_with_error(EXIT_FAILURE, "cannot write to stdout: %s", strerror((int)-standard_output.error));
}
