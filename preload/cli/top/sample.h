// The target's state at the latest two updates of `goro top`.
#pragma once

#include "preload/cli/thread_table.h"
#include "preload/inspect/summary.h"

struct top_sample {
    const struct summary *current;
    const struct summary *previous; // NULL at the first update, and while goro is dormant
    uint64_t interval_ns;           // since `previous`, or else since the first thread
};

// Updates `sample`, which must be zero at first, and the thread table. Returns false if the target has ended.
bool top_sample_update(struct top_sample *sample);

// Converts a `count` of events in the interval to a rate per second.
double top_sample_get_rate(const struct top_sample *sample, uint64_t count);

// The percentage of the interval that a time counter of `row` has gained.
double top_sample_get_percent(const struct top_sample *sample, const struct thread_row *row,
                              enum thread_counter counter);
