// The simulator's interface: a seeded workload goes in, and measurements come out.
#pragma once

#include "runtime/sched/policy.h"

enum task_kind {
    TASK_CHAIN,         // a cycle of Gs with short turns, each of which wakes the next and then waits
    TASK_PIPELINE,      // the same, but a G sometimes runs on after it has woken the next, for a slice
    TASK_LIGHT_SLEEPER, // sleeps for milliseconds between short turns, so it stays below its fair share
    TASK_BUSY_SLEEPER,  // sleeps for about as long as it runs; all have the same turn length
    TASK_CPU_BOUND,     // never waits
    TASK_BROADCAST,     // a sleeper that wakes several Gs at once
    TASK_YIELDER,
    TASK_BLOCKING_CALLER,
    TASK_KIND_COUNT,
};

// Defects that a test plants in the scheduler, to show that its property can fail.
enum fault {
    FAULT_NONE,
    FAULT_NO_WATCHER,
    FAULT_NO_IDLE_WAKE,
    FAULT_NO_PRIORITY_RING,
    FAULT_NORMAL_RING_NEVER_DUE,
    FAULT_GLOBAL_QUEUE_BEHIND_FULL_RING,
    FAULT_REPEATED_SPILLS,
    FAULT_RUN_NEXT_BEHIND_PRIORITY_RING,
    FAULT_DISPLACED_G_KEEPS_PRIORITY,
    FAULT_NO_BALANCING,
    FAULT_NO_ROTATION,
    FAULT_NO_PREEMPTED_DELAY,
    FAULT_NO_SATURATION,
};

struct workload {
    uint64_t seed; // chooses the wake latency, and the sizes and durations of the tasks
    uint32_t p_count;
    bool has_explicit_p_count;
    uint32_t task_counts[TASK_KIND_COUNT];
    int64_t warm_up_ns, duration_ns;
    enum fault fault;
};

// Covers the tasks of one kind, after the warm-up.
struct measurements {
    // From becoming runnable until running, on the kernel's CPU clock. That leaves out the factor by which
    // the kernel slows every thread when there are more threads than CPUs.
    int64_t max_wait_ns;
    // The part of one wait in a queue during which both a P and a CPU were idle.
    int64_t max_wait_beside_idle_ns;
    // CPU time per task.
    int64_t min_service_ns, max_service_ns, mean_service_ns;
};

struct result {
    struct measurements by_kind[TASK_KIND_COUNT];
};

// Also sets the cost model's wake latency, from the seed.
struct result simulate_workload(const struct workload *workload);

// The longest turn of any task other than a pipeline or a CPU-bound one.
static inline int64_t get_max_short_turn_ns(void) {
    return cost_get_slice_ns() / 4;
}
