// Histograms and counters.
#include "runtime/core/stats.h"

#include "tests/unit/support.h"

Test(histogram, buckets_are_contiguous_and_span_at_most_an_eighth) {
    cr_assert_eq(histogram_get_lower_bound(0), 0);
    for (unsigned bucket = 0; bucket + 1 < HISTOGRAM_BUCKETS; bucket++) {
        uint64_t min_value = histogram_get_lower_bound(bucket);
        uint64_t max_value = histogram_get_lower_bound(bucket + 1) - 1;
        require(min_value <= max_value && max_value - min_value <= min_value / 8);
        require(histogram_get_bucket(min_value) == bucket && histogram_get_bucket(max_value) == bucket);
    }
}

Test(histogram, values_out_of_range_are_clamped) {
    static struct histogram histogram;
    histogram_add(&histogram, INT64_MIN);
    histogram_add(&histogram, -1);
    histogram_add(&histogram, 1000);
    histogram_add(&histogram, INT64_MAX);
    cr_assert_eq(histogram.counts[0], 2);
    cr_assert_eq(histogram.counts[histogram_get_bucket(1000)], 1);
    cr_assert_eq(histogram.counts[HISTOGRAM_BUCKETS - 1], 1);
}

Test(stats, unknown_syscalls_share_the_last_counter) {
    static struct stats stats;
    stats_count_handoff(&stats, __NR_write);
    stats_count_handoff(&stats, STATS_SYSCALLS);
    stats_count_handoff(&stats, -1);
    cr_assert_eq(stats.handoffs[__NR_write], 1);
    cr_assert_eq(stats.handoffs[STATS_SYSCALLS - 1], 2);
}
