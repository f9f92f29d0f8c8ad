// Properties of the scheduling policy. Each is checked at 2, 8 and 64 Ps, with and without an explicit P
// count, and must fail with each of its injected faults.
#include <criterion/criterion.h>
#include <stdio.h>

#include "tests/simulation/workload.h"

// Returns false, and describes the violation in `message`, if the property does not hold. The property adds
// its tasks to `workload`.
typedef bool property(struct workload *workload);

static char message[256];

#define CHECK_BOUND(value, bound) check_bound(value, bound, #value " <= " #bound)

static bool check_bound(int64_t value_ns, int64_t bound_ns, const char *condition) {
    snprintf(message, sizeof message, "expected %s, got %ld ns > %ld ns", condition, value_ns, bound_ns);
    return value_ns <= bound_ns;
}

// Returns false, with the failing case in `workload`, at the first violation.
static bool check_property(property *holds, enum fault fault, struct workload *workload) {
    static const struct { uint32_t p_count, seed_count; } sizes[] = {{2, 8}, {8, 4}, {64, 1}};
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        for (uint32_t run = 0; run < 2 * sizes[i].seed_count; run++) {
            *workload = (struct workload){
                .seed = 1000 * sizes[i].p_count + run,
                .p_count = sizes[i].p_count,
                .has_explicit_p_count = run % 2,
                .warm_up_ns = 10 * LONG_SLICE_NS,
                .duration_ns = 20 * LONG_SLICE_NS,
                .fault = fault,
            };
            if (!holds(workload))
                return false;
        }
    }
    return true;
}

static void expect_property(property *holds) {
    struct workload workload;
    bool has_held = check_property(holds, FAULT_NONE, &workload);
    cr_expect(has_held, "seed=%lu p_count=%u has_explicit_p_count=%d wake_ns=%ld: %s", workload.seed,
              workload.p_count, workload.has_explicit_p_count, cost_get_wake_ns(), message);
}

static void expect_violation(property *holds, enum fault fault) {
    struct workload workload;
    bool has_held = check_property(holds, fault, &workload);
    cr_expect(!has_held, "the property holds despite fault=%d", fault);
}

static void add_tasks_per_p(struct workload *workload, enum task_kind kind, uint32_t count) {
    workload->task_counts[kind] = count * workload->p_count;
}

// The longest that a chain keeps its P while other Gs wait.
static int64_t get_short_slice_ns(void) {
    return cost_get_slice_ns() + 2 * get_max_short_turn_ns();
}

// The longest that a CPU-bound G keeps its P while others like it wait.
static int64_t get_long_slice_ns(void) {
    return LONG_SLICE_NS + SCAN_INTERVAL_NS;
}

// Work conservation: a queued G waits beside an idle P until the watcher sees it, and until the idle Ps have
// woken each other one by one.

static bool conserves_work(struct workload *workload) {
    workload->task_counts[TASK_PIPELINE] = (workload->p_count + 7) / 8;
    for (enum task_kind kind = TASK_LIGHT_SLEEPER; kind < TASK_KIND_COUNT; kind++)
        workload->task_counts[kind] = workload->p_count / 8;
    struct result result = simulate_workload(workload);
    int64_t wait_ns = 0;
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++)
        wait_ns = MAX(wait_ns, result.by_kind[kind].max_wait_beside_idle_ns);
    return CHECK_BOUND(wait_ns,
                       WATCH_INTERVAL_NS + cost_get_short_tail_ns() + workload->p_count * cost_get_wake_ns());
}

Test(simulation, work_conservation) {
    expect_property(conserves_work);
    expect_violation(conserves_work, FAULT_NO_WATCHER);
    expect_violation(conserves_work, FAULT_NO_IDLE_WAKE);
}

// Bounded wait: the wait of a G that is below its fair share does not depend on the number of other Gs.

static bool bounds_wait_beside_short_turns(struct workload *workload) {
    add_tasks_per_p(workload, TASK_LIGHT_SLEEPER, 1);
    add_tasks_per_p(workload, TASK_CHAIN, 8);
    add_tasks_per_p(workload, TASK_YIELDER, 4);
    struct result result = simulate_workload(workload);
    return CHECK_BOUND(result.by_kind[TASK_LIGHT_SLEEPER].max_wait_ns, get_short_slice_ns());
}

// A CPU-bound G that starts on a P with queued Gs is preempted only by sysmon's next scan.
static bool bounds_wait_beside_long_turns(struct workload *workload) {
    add_tasks_per_p(workload, TASK_LIGHT_SLEEPER, 1);
    add_tasks_per_p(workload, TASK_CHAIN, 2);
    add_tasks_per_p(workload, TASK_CPU_BOUND, 3);
    struct result result = simulate_workload(workload);
    return CHECK_BOUND(result.by_kind[TASK_LIGHT_SLEEPER].max_wait_ns,
                       get_short_slice_ns() + cost_get_long_turn_ns() + SCAN_INTERVAL_NS);
}

Test(simulation, bounded_wait) {
    expect_property(bounds_wait_beside_short_turns);
    expect_violation(bounds_wait_beside_short_turns, FAULT_NO_PRIORITY_RING);
    expect_property(bounds_wait_beside_long_turns);
    expect_violation(bounds_wait_beside_long_turns, FAULT_NO_PRIORITY_RING);
}

// No starvation: every G runs within two rounds, in each of which every task of a P has one slice. Stealing
// may send a G to the back of another queue.

static bool check_round_bound(const struct workload *workload) {
    struct result result = simulate_workload(workload);
    int64_t wait_ns = 0, round_ns = 0;
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
        wait_ns = MAX(wait_ns, result.by_kind[kind].max_wait_ns);
        round_ns += (kind == TASK_CPU_BOUND ? get_long_slice_ns() : get_short_slice_ns()) *
                    workload->task_counts[kind] / workload->p_count;
    }
    return CHECK_BOUND(wait_ns, 2 * round_ns);
}

static bool serves_every_kind(struct workload *workload) {
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++)
        add_tasks_per_p(workload, kind, 2);
    return check_round_bound(workload);
}

// The duration exceeds the bound at the largest wake latency.
static bool serves_global_queue(struct workload *workload) {
    add_tasks_per_p(workload, TASK_CHAIN, RING_SLOT_COUNT + 1);
    workload->duration_ns = 130 * LONG_SLICE_NS;
    return check_round_bound(workload);
}

static bool serves_run_next(struct workload *workload) {
    add_tasks_per_p(workload, TASK_CHAIN, 1);
    add_tasks_per_p(workload, TASK_BUSY_SLEEPER, 30);
    return check_round_bound(workload);
}

Test(simulation, no_starvation) {
    expect_property(serves_every_kind);
    expect_violation(serves_every_kind, FAULT_NORMAL_RING_NEVER_DUE);
    expect_property(serves_global_queue);
    expect_violation(serves_global_queue, FAULT_GLOBAL_QUEUE_BEHIND_FULL_RING);
    expect_violation(serves_global_queue, FAULT_REPEATED_SPILLS);
    expect_property(serves_run_next);
    expect_violation(serves_run_next, FAULT_RUN_NEXT_BEHIND_PRIORITY_RING);
}

// Fair shares, among tasks that are always runnable.

// A slice overruns its length by up to two short turns, and queues may differ by one G from the mean.
static bool shares_among_short_turns(struct workload *workload) {
    enum { CHAINS_PER_P = 4 };
    add_tasks_per_p(workload, TASK_CHAIN, CHAINS_PER_P);
    struct measurements chains = simulate_workload(workload).by_kind[TASK_CHAIN];
    return CHECK_BOUND(chains.mean_service_ns * cost_get_slice_ns() / get_short_slice_ns() * CHAINS_PER_P /
                           (CHAINS_PER_P + 1),
                       chains.min_service_ns);
}

Test(simulation, fair_shares_of_short_turns) {
    expect_property(shares_among_short_turns);
    expect_violation(shares_among_short_turns, FAULT_NO_BALANCING);
    expect_violation(shares_among_short_turns, FAULT_DISPLACED_G_KEEPS_PRIORITY);
}

// There are more Gs than detach slots.
static bool shares_among_long_turns(struct workload *workload) {
    add_tasks_per_p(workload, TASK_CPU_BOUND, DETACH_SLOTS_PER_P + 6);
    workload->warm_up_ns = workload->duration_ns = 200 * LONG_SLICE_NS;
    struct measurements gs = simulate_workload(workload).by_kind[TASK_CPU_BOUND];
    return CHECK_BOUND(gs.max_service_ns - gs.min_service_ns, 2 * get_long_slice_ns());
}

Test(simulation, fair_shares_of_long_turns) {
    expect_property(shares_among_long_turns);
    expect_violation(shares_among_long_turns, FAULT_NO_ROTATION);
}

// Each class gets at least its fair share divided by `divisor`.
static bool check_class_shares(struct workload *workload, uint32_t chains_per_p, int64_t divisor) {
    enum { CPU_BOUND_GS_PER_P = 4 };
    add_tasks_per_p(workload, TASK_CHAIN, chains_per_p);
    add_tasks_per_p(workload, TASK_CPU_BOUND, CPU_BOUND_GS_PER_P);
    struct result result = simulate_workload(workload);
    int64_t fair_share_ns = workload->duration_ns / (chains_per_p + CPU_BOUND_GS_PER_P);
    return CHECK_BOUND(fair_share_ns / divisor, result.by_kind[TASK_CHAIN].mean_service_ns) &&
           CHECK_BOUND(fair_share_ns / divisor, result.by_kind[TASK_CPU_BOUND].mean_service_ns);
}

static bool shares_between_classes_unsaturated(struct workload *workload) {
    return check_class_shares(workload, 2, 2);
}

static bool shares_between_classes_saturated(struct workload *workload) {
    return check_class_shares(workload, 10, 2);
}

Test(simulation, fair_shares_between_classes) {
    expect_property(shares_between_classes_unsaturated);
    expect_property(shares_between_classes_saturated);
    expect_violation(shares_between_classes_saturated, FAULT_NO_SATURATION);
    expect_violation(shares_between_classes_saturated, FAULT_NO_PREEMPTED_DELAY);
}

static bool shares_between_classes_near_saturation(struct workload *workload) {
    return check_class_shares(workload, 4, 3);
}

// Just below the threshold of policy_is_saturated, a P's chains share the kernel weight of one M.
Test(simulation, fair_shares_near_saturation) {
    expect_property(shares_between_classes_near_saturation);
}
