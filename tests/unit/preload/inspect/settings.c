// Reading the GORO_* variables.
#include "preload/inspect/settings.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "runtime/base/base.h"

static struct settings settings;
static const char *const *environment; // alternating names and values
static const char *invalid_name, *invalid_value;
static int error_count;

static char *get_variable(const char *name) {
    for (const char *const *entry = environment; *entry; entry += 2)
        if (!strcmp(*entry, name))
            return (char *)entry[1];
    return NULL;
}

static void record_error(const char *name, const char *value, const char *accepted) {
    cr_assert_str_not_empty(accepted);
    invalid_name = name;
    invalid_value = value;
    error_count++;
}

static bool read_settings(const char *const *entries) {
    environment = entries;
    error_count = 0;
    memset(&settings, 1, sizeof settings);
    bool is_valid = settings_read(&settings, get_variable, record_error);
    cr_assert_eq(is_valid, !error_count);
    return is_valid;
}

#define READ(...) read_settings((const char *const[]){__VA_ARGS__, NULL})

static void expect_defaults(void) {
    cr_assert(!settings.max_procs && !settings.max_threads && !settings.strict && !settings.disable &&
              !settings.chaos);
}

static void expect_rejected(const char *name, const char *value) {
    cr_assert_not(READ(name, value), "%s=%s", name, value);
    cr_assert_eq(error_count, 1);
    cr_assert_str_eq(invalid_name, name);
    cr_assert_str_eq(invalid_value, value);
    expect_defaults();
}

Test(settings, unset_and_blank_variables_leave_the_defaults) {
    cr_assert(READ(NULL));
    expect_defaults();
    cr_assert(READ("GORO_MAXPROCS", "", "GORO_STRICT", " \t\n", "GORO_DEBUG", " , ,"));
    expect_defaults();
}

Test(settings, counts_are_integers_within_bounds) {
    cr_assert(READ("GORO_MAXPROCS", "1", "GORO_MAXTHREADS", "1000000"));
    cr_assert(settings.max_procs == 1 && settings.max_threads == 1000000);
    cr_assert(READ("GORO_MAXPROCS", " +01024\n"));
    cr_assert_eq(settings.max_procs, 1024);

    const char *const invalid[] = {"0",   "-1",  "+",    "++1",        "1025",
                                   "2 2", "2.0", "0x10", "4294967297", "18446744073709551617"};
    for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
        expect_rejected("GORO_MAXPROCS", invalid[i]);
    expect_rejected("GORO_MAXTHREADS", "1000001");
}

Test(settings, booleans_accept_common_words_in_any_case) {
    const char *const words[][2] = {{"0", "1"}, {"false", "TRUE"}, {"No", " yes "}, {"OFF", "On"}};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        for (int on = 0; on < 2; on++)
            cr_assert(READ("GORO_STRICT", words[i][on]) && settings.strict == on, "%s", words[i][on]);
    const char *const invalid[] = {"2", "o", "onn", "y es", "\xff"};
    for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
        expect_rejected("GORO_DISABLE", invalid[i]);
}

Test(settings, a_debug_list_is_rejected_if_any_item_is_invalid) {
    cr_assert(READ("GORO_DEBUG", "chaos=0") && settings.chaos && settings.chaos_seed == 0);
    cr_assert(READ("GORO_DEBUG", "chaos=1, Chaos = 18446744073709551615,"));
    cr_assert(settings.chaos && settings.chaos_seed == UINT64_MAX);
    const char *const invalid[] = {"chaos", "chaos=", "=1", "chaos=1=2", "chaos=1,unheard_of=1", "chaos=,1"};
    for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
        expect_rejected("GORO_DEBUG", invalid[i]);
}

Test(settings, an_invalid_value_does_not_affect_others) {
    cr_assert_not(READ("GORO_STRICT", "maybe", "GORO_MAXPROCS", "many", "GORO_MAXTHREADS", "9"));
    cr_assert_eq(error_count, 2);
    cr_assert_eq(settings.max_threads, 9);
}

Test(settings, disabling_ignores_other_variables) {
    cr_assert(READ("GORO_DISABLE", "1", "GORO_STRICT", "1", "GORO_MAXPROCS", "many"));
    cr_assert(settings.disable && !settings.strict);
}

Test(settings, keywords_select_the_defaults) {
    cr_assert(READ("GORO_MAXPROCS", "Auto", "GORO_MAXTHREADS", "0"));
    expect_defaults();
}

Test(settings, sizes_take_binary_units) {
    static const struct {
        const char *text;
        uint32_t megabytes;
    } sizes[] = {{"64", 64}, {"64M", 64}, {"64 mb", 64}, {"1.5GiB", 1536}, {"1025k", 2}, {"16G", 16384}};
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
        cr_assert(READ("GORO_TRACE_MB", sizes[i].text) && settings.trace_megabytes == sizes[i].megabytes,
                  "%s", sizes[i].text);
    const char *const invalid[] = {"0",    "M",     ".",      "1K",  "17G",
                                   "1,5G", "1.2.3", "64 M B", "-1M", "17179869185G"};
    for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
        expect_rejected("GORO_TRACE_MB", invalid[i]);
}

Test(settings, intervals_take_units) {
    cr_assert(READ("GORO_DEBUG", "schedtrace=1s") && settings.schedtrace_ms == 1000);
    cr_assert(READ("GORO_DEBUG", "schedtrace=250") && settings.schedtrace_ms == 250);
    cr_assert(READ("GORO_DEBUG", "schedtrace=0") && settings.schedtrace_ms == 0);
    cr_assert(READ("GORO_METRICS_INTERVAL", "15") && settings.metrics_interval_ms == 15000);
    cr_assert(READ("GORO_METRICS_INTERVAL", ".5 m") && settings.metrics_interval_ms == 30000);
    expect_rejected("GORO_METRICS_INTERVAL", "9ms");
    expect_rejected("GORO_METRICS_INTERVAL", "2000h");
    expect_rejected("GORO_DEBUG", "schedtrace=1 week");
}

Test(settings, a_boolean_is_not_a_file_name) {
    cr_assert(READ("GORO_STATS", "1") && settings.stats_to_stderr && !settings.stats_file);
    cr_assert(READ("GORO_STATS", "off", "GORO_TRACE", "0", "GORO_METRICS", "no") &&
              !settings_has_report(&settings));
    expect_rejected("GORO_TRACE", "1");
    expect_rejected("GORO_METRICS", "true");
    cr_assert(READ("GORO_TRACE", "./1"));
    cr_assert_str_eq(settings.trace_file, "./1");
}

static char suggestions[256];

static void record_suggestion(const char *name, const char *nearest_name) {
    size_t length = strlen(suggestions);
    snprintf(suggestions + length, sizeof suggestions - length, "%s>%s ", name, nearest_name);
}

Test(settings, an_unknown_name_gets_the_nearest_known_one) {
    settings_check_names((char *const[]){"GORO_PROCS=2", "GORO_TRACE=t", "GOROOT=/", "GORO_strict=1",
                                         "GORO_METRIC=m", "GORO_TRACE_M=1", NULL},
                         record_suggestion);
    cr_assert_str_eq(suggestions, "GORO_PROCS>GORO_MAXPROCS GORO_strict>GORO_STRICT GORO_METRIC>GORO_METRICS "
                                  "GORO_TRACE_M>GORO_TRACE_MB ");
}
