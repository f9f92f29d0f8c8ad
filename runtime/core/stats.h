// The distributions that each P records. Readers add them up.
#pragma once

#include "runtime/base/base.h"

// Each power of two is split into eight buckets, so a value is known to within 7%.
enum { HISTOGRAM_STEP_BITS = 3, HISTOGRAM_BUCKETS = 38 << HISTOGRAM_STEP_BITS, STATS_SYSCALLS = 512 };

struct histogram {
    _Atomic uint64_t counts[HISTOGRAM_BUCKETS];
};

struct stats {
    _Atomic uint64_t handoffs[STATS_SYSCALLS]; // of a P with runnable Gs, by syscall
    struct histogram handoff_latency;          // from the call's start until another M has the P
    struct histogram run_queue_delay;          // of a sample of the wake-ups
};

static inline unsigned histogram_get_bucket(uint64_t value) {
    if (value >> HISTOGRAM_STEP_BITS == 0)
        return (unsigned)value;
    unsigned shift = 63U - (unsigned)__builtin_clzl(value) - HISTOGRAM_STEP_BITS;
    return MIN((shift << HISTOGRAM_STEP_BITS) + (unsigned)(value >> shift), HISTOGRAM_BUCKETS - 1U);
}

// The minimum value in `bucket`.
static inline uint64_t histogram_get_lower_bound(unsigned bucket) {
    unsigned steps = 1U << HISTOGRAM_STEP_BITS;
    return bucket < steps ? bucket : (uint64_t)(steps + bucket % steps) << (bucket / steps - 1);
}

void histogram_add(struct histogram *histogram, int64_t nanoseconds);
// Syscall numbers out of range share the last counter.
void stats_count_handoff(struct stats *stats, long syscall_number);
