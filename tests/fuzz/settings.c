// Any value of any variable must be accepted within bounds, or else be reported and leave the settings
// unchanged.
//
// The first byte of an input is the variable's index in the order of the parser's look-ups, so a new variable
// is covered without being named here. The remaining bytes are its value.
#include "preload/inspect/settings.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static char *value;
static const char *selected_name;
static unsigned selected_index, lookup_count, error_count;

static char *look_up_variable(const char *name) {
    if (lookup_count++ != selected_index)
        return NULL;
    selected_name = name;
    return value;
}

static void count_error(const char *name, const char *reported_value, const char *accepted) {
    assert(name == selected_name && reported_value == value && *accepted);
    error_count++;
}

static bool read_settings(struct settings *settings) {
    lookup_count = error_count = 0;
    memset(settings, 0, sizeof *settings);
    return settings_read(settings, look_up_variable, count_error);
}

// Parses `value` with strtol, as a reference. Returns 0 unless it is an integer from 1 to `max_count`.
static uint32_t parse_count_with_libc(uint32_t max_count) {
    char *end;
    errno = 0;
    long count = strtol(value, &end, 10);
    return errno || end[strspn(end, " \t\n\v\f\r")] || count < 1 || count > max_count ? 0 : (uint32_t)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    struct settings defaults;
    struct settings settings;
    value = NULL;
    read_settings(&defaults);
    selected_index = data[0] % lookup_count;
    value = strndup((const char *)data + 1, size - 1);

    bool is_valid = read_settings(&settings);
    assert(error_count == !is_valid);
    // read_settings zeroed the padding of both.
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
    assert(is_valid || !memcmp(&settings, &defaults, sizeof settings));
    assert(settings.max_procs == (strcmp(selected_name, "GORO_MAXPROCS") ? 0 : parse_count_with_libc(1024)));
    assert(settings.max_threads ==
           (strcmp(selected_name, "GORO_MAXTHREADS") ? 0 : parse_count_with_libc(1000000)));
    free(value);
    return 0;
}
