#include "bench.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTION_VALUE 1000000000L // this many milliseconds fit in a long as nanoseconds

static char **arguments;
static int argument_count;
static bool *is_consumed;
static char usage[512];

__attribute__((format(printf, 1, 2))) static void append_usage(const char *format, ...) {
    size_t length = strlen(usage);
    va_list format_arguments;
    va_start(format_arguments, format);
    vsnprintf(usage + length, sizeof usage - length, format, format_arguments);
    va_end(format_arguments);
}

static const char *consume_argument(const char *name) {
    const char *value = NULL;
    size_t length = strlen(name);
    for (int i = 1; i < argument_count; i++) {
        if (strncmp(arguments[i], name, length) == 0 && arguments[i][length] == '=') {
            is_consumed[i] = true;
            value = arguments[i] + length + 1;
        }
    }
    return value;
}

void begin_options(int argc, char **argv) {
    arguments = argv;
    argument_count = argc;
    is_consumed = allocate_array(argc, sizeof *is_consumed);
    append_usage("usage: %s", program_invocation_short_name);
}

long get_integer_option(const char *name, long default_value, long min_value) {
    append_usage(" [%s=%ld]", name, default_value);
    const char *text = consume_argument(name);
    if (!text)
        return default_value;
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < min_value || value > MAX_OPTION_VALUE) {
        fprintf(stderr, "%s=%s: expected an integer from %ld to %ld\n", name, text, min_value,
                MAX_OPTION_VALUE);
        exit(2);
    }
    return value;
}

int get_choice_option(const char *name, const char *const *choices) {
    const char *text = consume_argument(name);
    int choice_index = text ? -1 : 0;
    append_usage(" [%s=", name);
    const char *choice_list = usage + strlen(usage);
    for (int i = 0; choices[i]; i++) {
        append_usage("%s%s", i ? "|" : "", choices[i]);
        if (text && strcmp(text, choices[i]) == 0)
            choice_index = i;
    }
    if (choice_index < 0) {
        fprintf(stderr, "%s=%s: expected %s\n", name, text, choice_list);
        exit(2);
    }
    append_usage("]");
    return choice_index;
}

void end_options(void) {
    for (int i = 1; i < argument_count; i++) {
        if (strcmp(arguments[i], "--help") == 0) {
            puts(usage);
            exit(0);
        }
        if (!is_consumed[i]) {
            fprintf(stderr, "unknown argument %s\n%s\n", arguments[i], usage);
            exit(2);
        }
    }
    free(is_consumed);
}
