#include "preload/record/profiler.h"

#include "preload/record/accounts.h"
#include "preload/record/stack_sampler.h"
#include "preload/record/wait_sampler.h"

enum {
    TICK_COST_FACTOR = 50, // with many threads, the interval grows to this multiple of a tick's CPU time
    MAX_STACKS_PER_SECOND = 4000,
};

static PER_PROCESS_WRITTEN struct {
    enum recording_kind kind;
    uint32_t frequency;
    int64_t previous_tick_time, next_time;
} profiler;

static void charge_cpu_time(struct g *g, int64_t weight_ns) {
    struct profile_buffer *profile = active_profile;
    if (profile && g)
        account_add_charge(profile, thread_from_g(g), &(struct charge){.own_ns = weight_ns});
    else if (profile)
        profile->runtime_ns += weight_ns;
}

// The interval is random, so that ticks do not keep step with a periodic program.
static void schedule_tick(int64_t tick_cost_ns) {
    int64_t period_ns = MAX(SECOND / profiler.frequency, TICK_COST_FACTOR * tick_cost_ns);
    profiler.next_time = clock_now() + period_ns / 2 + clock_get_random(period_ns);
}

void profiler_start(struct profile_buffer *profile, const struct recording_request *request) {
    profiler.kind = request->kind;
    profiler.frequency = request->frequency;
    profiler.previous_tick_time = clock_now();
    stack_sampler_reset();
    active_profile = profile;
    if (request->kind == RECORDING_CPU)
        cpu_sampler_start(charge_cpu_time, SECOND / request->frequency);
    schedule_tick(0);
}

static void run_tick(void) {
    int64_t now = clock_now(), elapsed_ns = now - profiler.previous_tick_time;
    int64_t max_rate = (int64_t)profiler.frequency * (runtime_get_p_count() + 1);
    profiler.previous_tick_time = now;
    stack_sampler_adjust_rate(elapsed_ns, MIN(max_rate, MAX_STACKS_PER_SECOND));
    if (profiler.kind == RECORDING_CPU)
        cpu_sampler_update_timers();
    else
        wait_sampler_charge_threads(active_profile, profiler.kind, elapsed_ns);
}

int64_t profiler_run(void) {
    if (clock_now() + MICROSECOND < profiler.next_time)
        return profiler.next_time;
    int64_t start_cpu_ns = clock_read_thread_cpu(sysmon_get_tid());
    run_tick();
    schedule_tick(clock_read_thread_cpu(sysmon_get_tid()) - start_cpu_ns);
    return profiler.next_time;
}

void profiler_stop(void) {
    if (profiler.kind == RECORDING_CPU)
        cpu_sampler_stop();
    else
        run_tick();
}
