// The cost model. Every scheduling threshold is derived here from one measured quantity: the wake latency,
// which is the time from a futex wake until the woken M runs.
#pragma once

#include "runtime/base/clock.h"

#define MIN_WAKE_LATENCY_NS (16 * MICROSECOND)
#define MAX_WAKE_LATENCY_NS (40 * MICROSECOND)

// How long a G may wait in a run-next slot beside an idle P. It is the kernel's default timer slack: a
// delay that every Linux program already tolerates.
#define WATCH_INTERVAL_NS (50 * MICROSECOND)

// The longest interval between sysmon's scans of a P on which Gs are waiting.
#define SCAN_INTERVAL_NS MILLISECOND

// The time slice of a G that never waits, among others like it. The kernel's is about the same.
#define LONG_SLICE_NS (3 * MILLISECOND)

// How long an M waits for its parked G before it becomes a spare.
#define RESERVATION_NS (100 * MILLISECOND)

extern _Atomic int32_t cost_wake_latency_ns;

// Updates the estimate from one wake-up.
void cost_add_wake_sample(int64_t latency_ns);

// Spinning for this long costs as much latency as sleeping does. It is also the shortest blocking call that
// is worth a hand-off.
static inline int64_t cost_get_wake_ns(void) {
    return load_relaxed(&cost_wake_latency_ns);
}

// A waker that waits within this time runs the woken G sooner than another P could.
static inline int64_t cost_get_short_tail_ns(void) {
    return cost_get_wake_ns() / 2;
}

// The time slice of a chain of Gs that wake each other. A syscall adds little to it, so CPU clocks are read
// and queues are balanced at this interval too.
static inline int64_t cost_get_slice_ns(void) {
    return 12 * cost_get_wake_ns();
}

// The wake-ups of a detached G add only a few percent to a turn this long, so multiplexing gains nothing. It
// stays below the scan interval, so that a turn which sysmon finds stalled counts as long.
static inline int64_t cost_get_long_turn_ns(void) {
    return MIN(40 * cost_get_wake_ns(), SCAN_INTERVAL_NS * 4 / 5);
}

// The cache misses of moving a G to another CPU, on both sides.
static inline int64_t cost_get_migration_ns(void) {
    return cost_get_wake_ns() / 8;
}

// Taking the slow path once in this time costs about 2%.
static inline int64_t cost_get_clock_interval_ns(void) {
    return MIN_WAKE_LATENCY_NS;
}
