#include "runtime/core/stats.h"

void histogram_add(struct histogram *histogram, int64_t nanoseconds) {
    histogram->counts[histogram_get_bucket((uint64_t)MAX(nanoseconds, 0))]++;
}

void stats_count_handoff(struct stats *stats, long syscall_number) {
    stats->handoffs[MIN((unsigned long)syscall_number, STATS_SYSCALLS - 1)]++;
}
