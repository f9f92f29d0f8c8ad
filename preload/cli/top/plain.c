#include "preload/cli/top/plain.h"

#include <math.h>

enum { MAX_ROW_COUNT = 10 };

static void write_threads(struct output *out, const struct top_sample *sample) {
    thread_table_sort(SORT_CPU, false);
    output_format(out, "\n        TID   CPU  SWITCHES/s  DELAY  NAME [STATE]\n");
    for (size_t i = 0; i < MIN(thread_table.row_count, MAX_ROW_COUNT); i++) {
        const struct thread_row *row = thread_table.sorted[i];
        output_format(out, "%11d  %3ld%%  %10ld   %3ld%%  ", row->tid,
                      lround(top_sample_get_percent(sample, row, COUNTER_CPU_NS)),
                      lround(top_sample_get_rate(sample, row->recent[COUNTER_SWITCHES])),
                      lround(top_sample_get_percent(sample, row, COUNTER_DELAY_NS)));
        output_escaped(out, row->name.text);
        output_format(out, " [");
        thread_row_write_state(out, row);
        output_format(out, "]\n");
    }
}

void top_write_plain(struct output *out, const struct top_sample *sample) {
    summary_write_overview(out, sample->current, sample->previous);
    if (sample->current->phase == PHASE_DORMANT)
        return;
    write_threads(out, sample);
    summary_write_details(out, sample->current, sample->previous);
}
