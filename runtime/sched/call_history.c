#include "runtime/sched/call_history.h"

#include <sys/resource.h>

#include "runtime/sched/cost_model.h"
#include "runtime/sched/heuristics.h"

enum {
    INDEX_BITS = 12,
    BLOCKING_THRESHOLD = 2, // also the increment for a call that blocked; one that did not subtracts 1
    MAX_COUNTER = 3,
    SAMPLE_PERIOD = 7,
    MAX_FD_ARGUMENT = 1 << 20,
};

static _Atomic uint8_t counters[1 << INDEX_BITS];

// One libc function serves all descriptors, so a first argument that could be one is part of the site.
static _Atomic uint8_t *get_counter(struct g *g, long number, unsigned long first_argument) {
    uint64_t site = frame_get_pc(context_get_frame(&g->context)) + ((uint64_t)number << 48);
    site += first_argument < MAX_FD_ARGUMENT ? first_argument << 24 : 0;
    return &counters[site * 0x9e3779b97f4a7c15UL >> (64 - INDEX_BITS)];
}

static bool is_sampled(const struct m *self) {
    return load_relaxed(&self->call.count) % SAMPLE_PERIOD == 0;
}

struct call_prediction call_history_predict(struct m *self, struct g *g, long number,
                                            unsigned long first_argument) {
    _Atomic uint8_t *counter = get_counter(g, number, first_argument);
    uint8_t value = load_relaxed(counter);
    return (struct call_prediction){
        .counter = counter,
        .will_block = unlikely(value >= BLOCKING_THRESHOLD) && heuristic_apply(self, HEURISTIC_CALL_HISTORY),
        .should_time = value || is_sampled(self),
    };
}

// A long call that kept the CPU busy, such as a large copy, leaves nothing for another M to use.
static bool has_slept(struct m *self) {
    struct rusage usage = {0};
    SYS(getrusage, RUSAGE_THREAD, &usage);
    bool has_new_switches = usage.ru_nvcsw > self->sleep.voluntary_switch_count;
    self->sleep.voluntary_switch_count = usage.ru_nvcsw;
    return has_new_switches;
}

NOINLINE void call_history_record(struct m *self, _Atomic uint8_t *counter, int64_t duration_ns,
                                  bool was_retaken) {
    uint8_t old = load_relaxed(counter);
    bool was_long = was_retaken || duration_ns > cost_get_wake_ns();
    // Asking the kernel whether the M slept is worth a syscall only while the prediction is in doubt.
    if (was_long && old == MAX_COUNTER && !is_sampled(self))
        return;
    uint8_t new =
        (uint8_t)(was_long && has_slept(self) ? MIN(old + BLOCKING_THRESHOLD, MAX_COUNTER) : old - (old > 0));
    if (new != old)
        store_relaxed(counter, new);
}
