#include "preload/inspect/metrics.h"

void metrics_begin_family(struct metrics_writer *writer, const char *name, enum metric_type type,
                          const char *help) {
    static const char type_names[][12] = {
        [METRIC_GAUGE] = "gauge", [METRIC_COUNTER] = "counter", [METRIC_HISTOGRAM] = "histogram"};
    writer->family = name;
    output_format(writer->out, "# HELP goro_%s %s\n", name, help);
    if (type != METRIC_COUNTER || writer->format == METRICS_PROMETHEUS)
        output_format(writer->out, "# TYPE goro_%s %s\n", name, type_names[type]);
}

void metrics_begin_sample(const struct metrics_writer *writer, const char *name_suffix) {
    output_format(writer->out, "goro_%s%s{pid=\"%lu\"", writer->family, name_suffix, writer->summary->pid);
    metrics_add_label(writer, "program", writer->summary->program_name.text);
}

void metrics_add_label(const struct metrics_writer *writer, const char *name, const char *value) {
    output_format(writer->out, ",%s=", name);
    output_label_value(writer->out, value);
}

void metrics_end_with_count(const struct metrics_writer *writer, uint64_t count) {
    output_format(writer->out, "} %lu\n", count);
}

void metrics_end_with_seconds(const struct metrics_writer *writer, uint64_t nanoseconds) {
    output_format(writer->out, "} %lu.%09lu\n", nanoseconds / SECOND, nanoseconds % SECOND);
}

void metrics_finish(const struct metrics_writer *writer) {
    if (writer->format == METRICS_OPENMETRICS)
        output_format(writer->out, "# EOF\n");
}
