// Writes metrics in OpenMetrics or in Prometheus's text format.
//
// The two disagree on the name in a counter's TYPE line. The OpenMetrics output omits that line, so that
// parsers of either format accept it.
#pragma once

#include "preload/inspect/summary.h"

enum metrics_format { METRICS_PROMETHEUS, METRICS_OPENMETRICS };
enum metric_type { METRIC_GAUGE, METRIC_COUNTER, METRIC_HISTOGRAM };

struct metrics_writer {
    struct output *out;
    const struct summary *summary; // gives each sample its `pid` and `program` labels
    enum metrics_format format;
    const char *family; // the current one
};

// `name` lacks the prefix "goro_".
void metrics_begin_family(struct metrics_writer *writer, const char *name, enum metric_type type,
                          const char *help);

// A sample is a call to metrics_begin_sample, any number of labels, and one of the two values.
void metrics_begin_sample(const struct metrics_writer *writer, const char *name_suffix);
void metrics_add_label(const struct metrics_writer *writer, const char *name, const char *value);
void metrics_end_with_count(const struct metrics_writer *writer, uint64_t count);
void metrics_end_with_seconds(const struct metrics_writer *writer, uint64_t nanoseconds);

// Call after the last family.
void metrics_finish(const struct metrics_writer *writer);

// Writes the families of `writer->summary`.
void summary_write_metrics(struct metrics_writer *writer);
