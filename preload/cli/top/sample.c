#include "preload/cli/top/sample.h"

#include "preload/cli/remote_memory.h"
#include "preload/cli/target.h"

bool top_sample_update(struct top_sample *sample) {
    static struct summary summaries[2];
    const struct summary *previous = sample->current;
    struct summary *current = &summaries[previous == summaries];
    if (!target_is_alive())
        return false;
    remote_invalidate_cache();
    summary_collect(current, &target.reader, target.pid);
    thread_table_update();
    if (previous && (previous->phase == PHASE_DORMANT || previous->uptime >= current->uptime))
        previous = NULL;
    *sample = (struct top_sample){current, previous, current->uptime - (previous ? previous->uptime : 0)};
    return target_is_alive();
}

double top_sample_get_rate(const struct top_sample *sample, uint64_t count) {
    return (double)count * SECOND / (double)MAX(sample->interval_ns, 1);
}

double top_sample_get_percent(const struct top_sample *sample, const struct thread_row *row,
                              enum thread_counter counter) {
    return MIN(100 * top_sample_get_rate(sample, row->recent[counter]) / SECOND, 100.0);
}
