#include "runtime/sched/cost_model.h"

#include "runtime/sched/policy.h"

// It outlives a fork, since it describes the machine.
_Atomic int32_t cost_wake_latency_ns CACHE_ALIGNED = MIN_WAKE_LATENCY_NS;

void cost_add_wake_sample(int64_t latency_ns) {
    // Every M reads the estimate, so only one sample in 16 may write it. The low bits of a latency are
    // random.
    if (latency_ns > 0 && latency_ns / 4 % 16 == 0)
        store_relaxed(&cost_wake_latency_ns,
                      (int32_t)policy_update_wake_latency(cost_get_wake_ns(), latency_ns));
}
