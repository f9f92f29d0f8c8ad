#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_RECORDED_SAMPLES (1L << 20)

static long recorded_samples[MAX_RECORDED_SAMPLES];
static atomic_long recorded_count;

static int compare_longs(const void *left, const void *right) {
    long left_value = *(const long *)left, right_value = *(const long *)right;
    return (left_value > right_value) - (left_value < right_value);
}

long get_median(long *samples_ns, long count) {
    CHECK(count > 0);
    qsort(samples_ns, (size_t)count, sizeof *samples_ns, compare_longs);
    return samples_ns[count / 2];
}

// There are five buckets per decade, as in go/measure.go.
static long get_bucket_lower_bound(long sample_ns) {
    return lround(pow(10, floor(5 * log10((double)(sample_ns < 10 ? 10 : sample_ns))) / 5));
}

static void report_histogram(const char *name, const long *sorted_ns, long count) {
    printf("%s.histogram", name);
    for (long first = 0, end = 0; first < count; first = end) {
        long lower_bound = get_bucket_lower_bound(sorted_ns[first]);
        while (end < count && get_bucket_lower_bound(sorted_ns[end]) == lower_bound)
            end++;
        printf(" %ld:%ld", lower_bound, end - first);
    }
    printf("\n");
}

void report_samples(const char *name, long *samples_ns, long count) {
    long median_ns = get_median(samples_ns, count), total_ns = 0;
    for (long i = 0; i < count; i++)
        total_ns += samples_ns[i];
    printf("%s.mean %.0f ns\n", name, (double)total_ns / (double)count);
    printf("%s.p50 %ld ns\n", name, median_ns);
    printf("%s.p99 %ld ns\n", name, samples_ns[count * 99 / 100]);
    printf("%s.max %ld ns\n", name, samples_ns[count - 1]);
    report_histogram(name, samples_ns, count);
}

void record_sample(long sample_ns) {
    CHECK(sample_ns >= 0);
    recorded_samples[recorded_count++ % MAX_RECORDED_SAMPLES] = sample_ns;
}

void report_recorded_samples(const char *name) {
    long count = recorded_count;
    report_samples(name, recorded_samples, count < MAX_RECORDED_SAMPLES ? count : MAX_RECORDED_SAMPLES);
}
