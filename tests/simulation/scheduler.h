// A single-threaded model of the mechanism in runtime/sched and runtime/sysmon. Its files and functions have
// the names of those that they model. The policy, the cost model, the run queues and the timer heaps are the
// library's own.
//
// Ms are implicit: a running G is a kernel thread, and a P that is assigned to an M starts one wake latency
// later. Switches take no time. Spinning, steal back-off, reserved Ms, the poller and groups are left out.
#pragma once

#include "tests/simulation/kernel.h"
#include "tests/simulation/workload.h"

enum wait_kind { WAIT_FOR_WAKE, WAIT_IN_SLEEP, WAIT_IN_YIELD, WAIT_IN_SYSCALL };

// A G runs for `head_ns`, wakes `target_count` Gs, sometimes runs for `tail_ns`, waits, and repeats.
struct program {
    int64_t head_ns, tail_ns;
    struct sim_g *targets;
    uint32_t target_count;
    enum wait_kind wait_kind;
    int64_t wait_ns; // of a sleep or a syscall
};

struct sim_g {
    struct g g;
    struct program program;
    enum task_kind task_kind;
    uint32_t task_index;
    struct event completion, wait_end;
    struct sim_p *p; // while it runs on one
    struct sim_p *last_p;
    struct sim_g **detach_slot; // while it runs without a P
    bool is_in_tail, is_waiting_for_wake, is_notified;
    int64_t remaining_ns; // of its head or tail
    int64_t started_at, started_at_cpu_ns, first_wake_at;

    bool is_runnable, is_queued;
    int64_t runnable_at_cpu_ns, queued_at_idle_ns, service_ns;
};

struct sim_p {
    struct runq runq;
    struct shared_queue inbox;
    struct timer_heap timers;
    struct event start, preemption;
    struct sim_g *g;
    bool is_idle, is_spinning, runs_long_g;
    int64_t preempted_due_at, balanced_at;
    struct ring_service ring_service;
    uint32_t global_credit;
    uint32_t local_wake_count; // since the watcher last looked

    // The current batch of turns.
    uint32_t switches_until_clock, turn_count;
    uint32_t runnable_count; // when the batch began
    int64_t clock_ns, batch_service_ns, average_turn_ns;
};

struct simulation {
    struct shared_queue global, preempted;
    struct sim_p *ps;
    struct sim_g *gs;
    struct sim_g **detach_slots;
    uint32_t p_count, g_count, idle_p_count, spinning_count, detached_count;
    bool has_explicit_p_count, is_saturated;
    enum fault fault;
    uint64_t random_state;
    struct event watch, scan;
    int64_t scan_interval_ns, average_queue_length, sampled_at, rotated_at;

    int64_t idle_clock_ns; // advances while both a P and a CPU are idle
    struct result result;
};
extern struct simulation sim;

static inline struct sim_g *get_sim_g(struct g *g) {
    return g ? container_of(g, struct sim_g, g) : NULL;
}

static inline bool detaches_long_gs(void) {
    return !sim.has_explicit_p_count && !sim.is_saturated;
}

static inline bool has_free_detach_slot(void) {
    return sim.detached_count < DETACH_SLOTS_PER_P * sim.p_count;
}

static inline bool is_preempted_queue_ready(void) {
    return sim.preempted.count && (has_free_detach_slot() || !detaches_long_gs());
}

static inline bool p_has_short_work(const struct sim_p *p) {
    return runq_has_work(&p->runq) || p->inbox.count || sim.global.count;
}

static inline bool p_has_work(const struct sim_p *p) {
    return p_has_short_work(p) || is_preempted_queue_ready();
}

// workload.c
int64_t get_random_between(int64_t min, int64_t max);

// measure.c
void measure_runnable(struct sim_g *g);
void measure_queued(struct sim_g *g);
void measure_wait_end(struct sim_g *g);
void measure_reset(void);
void measure_finish(void);

// program.c: event handlers for a struct sim_g.
void program_handle_completion(void *argument);
void program_handle_wait_end(void *argument);

// turn.c. `p` is NULL for a detached G.
void turn_begin_batch(struct sim_p *p, const struct sim_g *g);
void turn_switch_in(struct sim_g *g, struct sim_p *p);
int64_t turn_switch_out(struct sim_g *g, bool is_preempted);
void turn_detach(struct sim_g *g);

// schedule.c
bool schedule_refill(struct sim_p *p);
void schedule_next(struct sim_p *p);
void schedule_next_without_p(struct sim_p *last_p);

// wake.c
void wake_queue_locally(struct sim_p *p, struct g_list *gs);
void wake_remotely(struct sim_p *nearest_p, struct g_list *gs);
void wake_from_g(struct sim_g *waker, struct g_list *gs);

// idle.c
struct sim_p *idle_claim_p(struct sim_p *preferred);
void idle_assign_p(struct sim_p *p);
void idle_put_p(struct sim_p *p);
void idle_handoff_p(struct sim_p *p);
void idle_wake(void);
void idle_recheck(void);
bool idle_is_watching(void);
struct g *idle_steal_stalled_run_next(void);
void idle_handle_start(void *argument);
void idle_handle_watch(void *argument);

// sysmon.c
void sysmon_request_preemption(struct sim_p *p);
void sysmon_handle_preemption(void *argument);
void sysmon_handle_scan(void *argument);
