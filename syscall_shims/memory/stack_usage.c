#include "syscall_shims/memory/stack_usage.h"

#include <sys/resource.h>

// An M samples at most once in this time, in which a thread can fault in less than 1 MiB.
#define SAMPLE_INTERVAL (100 * MICROSECOND)

enum {
    BURST_FAULT_COUNT = 32,
    // An M reads the clock at each of its next ALERT_EXIT_COUNT exits after a burst, and then at every
    // EXITS_PER_CLOCK_READ-th.
    ALERT_EXIT_COUNT = 64,
    EXITS_PER_CLOCK_READ = 8,
};

static PER_PROCESS _Atomic uint16_t burst_count;
static PER_PROCESS_WRITTEN _Atomic long sampled_fault_count;

void stack_usage_init(struct thread *t) {
    t->fault_burst_count = load_relaxed(&burst_count);
}

static NOINLINE void sample_fault_count(struct fault_sampler *sampler) {
    int64_t now = clock_now();
    if (now < sampler->next_sample_time)
        return;
    sampler->next_sample_time = now + SAMPLE_INTERVAL;
    struct rusage usage = {0};
    if (SYS(getrusage, RUSAGE_SELF, &usage) ||
        usage.ru_minflt - atomic_exchange(&sampled_fault_count, usage.ru_minflt) >= BURST_FAULT_COUNT)
        burst_count++;
}

bool stack_usage_is_small(const struct thread *t) {
    struct fault_sampler *sampler = &m_get_shim_state(thread_get_m(t))->fault_sampler;
    uint16_t current_count = load_relaxed(&burst_count);
    if (unlikely(sampler->burst_count != current_count)) {
        sampler->burst_count = current_count;
        sampler->exit_count = 0;
    }
    if (t->fault_burst_count != current_count)
        return false;
    uint32_t exit_index = sampler->exit_count++;
    if (exit_index < ALERT_EXIT_COUNT || exit_index % EXITS_PER_CLOCK_READ == 0)
        sample_fault_count(sampler);
    return t->fault_burst_count == load_relaxed(&burst_count) && g_has_run_briefly(&t->g);
}
