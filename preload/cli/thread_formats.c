#include "preload/cli/thread_formats.h"

#include <stdio.h>

#include "preload/cli/thread_table.h"

void threads_write_text(struct output *out) {
    output_format(out, "\n%11s  %8s  %11s  %8s  NAME [STATE]\n", "TID", "CPU", "SWITCHES", "DELAY");
    for (size_t i = 0; i < thread_table.row_count && !out->error; i++) {
        const struct thread_row *row = thread_table.sorted[i];
        output_format(out, "%11d  %8s  %11lu  %8s  ", row->tid,
                      format_duration(row->total[COUNTER_CPU_NS]).text, row->total[COUNTER_SWITCHES],
                      format_duration(row->total[COUNTER_DELAY_NS]).text);
        output_quoted(out, row->name.text);
        output_format(out, " [");
        thread_row_write_state(out, row);
        output_format(out, "]\n");
    }
}

void threads_write_json_member(struct output *out) {
    output_format(out, ",\n  \"threads\": [");
    for (size_t i = 0; i < thread_table.row_count; i++) {
        const struct thread_row *row = thread_table.sorted[i];
        output_format(out, "%s\n    {\"tid\": %d, \"name\": ", i ? "," : "", row->tid);
        output_json_string(out, row->name.text);
        output_format(out,
                      ", \"state\": \"%s\", \"cpu_ns\": %lu, \"switches\": %lu, \"run_queue_delay_ns\": %lu}",
                      get_g_state_name(row->state), row->total[COUNTER_CPU_NS], row->total[COUNTER_SWITCHES],
                      row->total[COUNTER_DELAY_NS]);
    }
    output_format(out, "]");
}

static void write_family(struct metrics_writer *writer, enum thread_counter counter, const char *name,
                         const char *help) {
    metrics_begin_family(writer, name, METRIC_COUNTER, help);
    for (size_t i = 0; i < thread_table.row_count; i++) {
        const struct thread_row *row = &thread_table.rows[i];
        char tid[16];
        snprintf(tid, sizeof tid, "%d", row->tid);
        metrics_begin_sample(writer, "");
        metrics_add_label(writer, "tid", tid);
        metrics_add_label(writer, "name", row->name.text);
        if (counter == COUNTER_SWITCHES)
            metrics_end_with_count(writer, row->total[counter]);
        else
            metrics_end_with_seconds(writer, row->total[counter]);
    }
}

void threads_write_metrics(struct metrics_writer *writer) {
    write_family(writer, COUNTER_CPU_NS, "thread_cpu_seconds_total", "CPU time of a thread.");
    write_family(writer, COUNTER_SWITCHES, "thread_switches_total", "Times that a thread was switched in.");
    write_family(writer, COUNTER_DELAY_NS, "thread_run_queue_delay_seconds_total",
                 "Time for which a thread was in a run queue.");
}
