// Builds a workload from its seed, and runs it.
#include <stdlib.h>
#include <string.h>

#include "tests/simulation/scheduler.h"

enum { MAX_TASK_G_COUNT = 16, MAX_CHAIN_G_COUNT = 3 };

struct simulation sim;

// SplitMix64. The range includes `max`.
int64_t get_random_between(int64_t min, int64_t max) {
    uint64_t bits = sim.random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return min + (int64_t)((bits ^ bits >> 31) % (uint64_t)(max - min + 1));
}

static void *allocate_zeroed(size_t size) {
    void *memory = aligned_alloc(CACHE_LINE_BYTES, align_up(size + 1, CACHE_LINE_BYTES));
    if (!memory)
        abort();
    return memset(memory, 0, size);
}

// Returns the number of Gs in the task. The first has `program`, and the others have it too in a cycle, or
// wait for the first in a broadcast.
static uint32_t choose_program(enum task_kind kind, struct program *program) {
    program->head_ns = get_random_between(2 * MICROSECOND, get_max_short_turn_ns());
    switch (kind) {
    case TASK_PIPELINE:
        program->tail_ns = cost_get_slice_ns();
        return (uint32_t)get_random_between(2, MAX_CHAIN_G_COUNT);
    case TASK_CHAIN:
        return (uint32_t)get_random_between(2, MAX_CHAIN_G_COUNT);
    case TASK_LIGHT_SLEEPER:
    case TASK_BROADCAST:
        program->wait_kind = WAIT_IN_SLEEP;
        program->wait_ns = get_random_between(2 * LONG_SLICE_NS, 4 * LONG_SLICE_NS);
        return kind == TASK_BROADCAST ? (uint32_t)get_random_between(3, MAX_TASK_G_COUNT) : 1;
    case TASK_BUSY_SLEEPER:
        program->wait_kind = WAIT_IN_SLEEP;
        program->head_ns = get_max_short_turn_ns();
        program->wait_ns = get_random_between(program->head_ns, 4 * program->head_ns);
        return 1;
    case TASK_YIELDER:
        program->wait_kind = WAIT_IN_YIELD;
        return 1;
    case TASK_BLOCKING_CALLER:
        program->wait_kind = WAIT_IN_SYSCALL;
        program->wait_ns = get_random_between(2 * cost_get_wake_ns(), SCAN_INTERVAL_NS);
        return 1;
    default:
        program->head_ns = 1000 * SECOND;
        return 1;
    }
}

static void add_task(enum task_kind kind, struct g_list *started_gs) {
    struct program program = {0};
    uint32_t g_count = choose_program(kind, &program);
    struct sim_g *gs = sim.gs + sim.g_count;
    for (uint32_t i = 0; i < g_count; i++) {
        struct sim_g *g = &gs[i];
        *g = (struct sim_g){
            .program = program,
            .task_kind = kind,
            .task_index = sim.g_count,
            .completion = {.handler = program_handle_completion, .argument = g},
            .wait_end = {.handler = program_handle_wait_end, .argument = g},
            .last_p = sim.ps,
            .is_waiting_for_wake = i > 0,
            .remaining_ns = program.head_ns,
        };
        g->program.targets = &gs[(i + 1) % g_count];
        g->program.target_count = kind != TASK_BROADCAST ? g_count > 1 : i ? 0 : g_count - 1;
        if (i)
            g->program.wait_kind = WAIT_FOR_WAKE;
    }
    g_list_push(started_gs, &gs->g);
    sim.g_count += g_count;
}

static void create_ps(void) {
    sim.ps = allocate_zeroed(sim.p_count * sizeof *sim.ps);
    sim.detach_slots = allocate_zeroed(sizeof(struct sim_g *) * DETACH_SLOTS_PER_P * sim.p_count);
    for (struct sim_p *p = sim.ps; p < sim.ps + sim.p_count; p++) {
        timer_heap_init(&p->timers);
        p->start = (struct event){.handler = idle_handle_start, .argument = p};
        p->preemption = (struct event){.handler = sysmon_handle_preemption, .argument = p};
        idle_put_p(p);
    }
}

// All tasks start on one P, as if one thread had created them.
static void create_tasks(const struct workload *workload) {
    size_t max_g_count = 0;
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++)
        max_g_count += (size_t)workload->task_counts[kind] *
                       (kind == TASK_BROADCAST ? MAX_TASK_G_COUNT : MAX_CHAIN_G_COUNT);
    sim.gs = allocate_zeroed(max_g_count * sizeof *sim.gs);
    struct g_list started_gs = {0};
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++)
        for (uint32_t i = 0; i < workload->task_counts[kind]; i++)
            add_task(kind, &started_gs);
    struct sim_p *p = idle_claim_p(NULL);
    wake_queue_locally(p, &started_gs);
    idle_wake();
    schedule_next(p);
}

static void run_until(int64_t end_time) {
    for (;;) {
        bool is_underloaded = sim.idle_p_count && kernel.running_count < kernel.cpu_count;
        int64_t previous_time = kernel.now;
        struct event *event = kernel_advance(end_time);
        sim.idle_clock_ns += is_underloaded ? kernel.now - previous_time : 0;
        if (!event)
            return;
        event->handler(event->argument);
    }
}

struct result simulate_workload(const struct workload *workload) {
    sim = (struct simulation){
        .p_count = workload->p_count,
        .has_explicit_p_count = workload->has_explicit_p_count,
        .fault = workload->fault,
        .random_state = workload->seed,
        .watch.handler = idle_handle_watch,
        .scan.handler = sysmon_handle_scan,
        .scan_interval_ns = SCAN_INTERVAL_NS,
    };
    cost_wake_latency_ns = (int32_t)get_random_between(MIN_WAKE_LATENCY_NS, MAX_WAKE_LATENCY_NS);
    kernel_init(workload->p_count);
    kernel_schedule_event(&sim.scan, SCAN_INTERVAL_NS);
    create_ps();
    create_tasks(workload);
    run_until(workload->warm_up_ns);
    measure_reset();
    run_until(workload->warm_up_ns + workload->duration_ns);
    measure_finish();
    free(sim.ps);
    free(sim.gs);
    free(sim.detach_slots);
    return sim.result;
}
