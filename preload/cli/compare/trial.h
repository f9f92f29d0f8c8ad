// One measured run of the program, natively or under goro.
#pragma once

#include "preload/cli/compare/child.h"

enum side { SIDE_NATIVE, SIDE_GORO, SIDE_COUNT };
enum measure { MEASURE_WALL_NS, MEASURE_CPU_NS, MEASURE_PEAK_BYTES, MEASURE_CONTEXT_SWITCHES, MEASURE_COUNT };

struct workload {
    char *const *argv;
    const char *library;
    const char *load_command;  // or NULL; if set, the program is a server
    const char *ready_command; // succeeds once the server is ready
};

struct trial {
    double measures[MEASURE_COUNT];
    int status; // of the program, as from wait4
    struct stderr_line last_stderr_line, fallback_reason;
};

// "natively" or "under goro".
const char *get_side_description(enum side side);

// `stats_file` is as for child_start. Exits with an error if a server or its load fails.
struct trial trial_run(const struct workload *workload, enum side side, const char *stats_file);
