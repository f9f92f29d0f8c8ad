// Turns the measurements of `goro compare` into estimates, a verdict and its reasons.
#pragma once

#include "preload/cli/compare/confidence.h"
#include "preload/cli/compare/stats_files.h"
#include "preload/cli/compare/trial.h"

enum { MAX_RUN_COUNT = 1000, MAX_REASON_COUNT = 12 };
enum verdict { VERDICT_NO_DIFFERENCE, VERDICT_FASTER, VERDICT_SLOWER };

struct comparison {
    size_t run_count; // per side
    bool has_load;
    int status; // of every run, as from wait4
    double samples[MEASURE_COUNT][SIDE_COUNT][MAX_RUN_COUNT];
    struct run_counters counters;
    struct stderr_line fallback_reason;

    // Set by comparison_evaluate.
    struct estimate means[MEASURE_COUNT][SIDE_COUNT];
    struct estimate ratios[MEASURE_COUNT]; // of goro to native
    enum verdict verdict;
    char reasons[MAX_REASON_COUNT][384];
    size_t reason_count;
};

void comparison_evaluate(struct comparison *comparison);
