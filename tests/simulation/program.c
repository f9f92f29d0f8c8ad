// Executes each G's struct program.
#include "tests/simulation/scheduler.h"

enum { TAIL_PERIOD = 8 }; // the mean number of turns per tail

static void wake_targets(struct sim_g *waker) {
    struct g_list gs = {0};
    for (uint32_t i = 0; i < waker->program.target_count; i++) {
        struct sim_g *target = &waker->program.targets[i];
        target->is_notified = !target->is_waiting_for_wake;
        if (target->is_waiting_for_wake)
            g_list_push(&gs, &target->g);
        target->is_waiting_for_wake = false;
    }
    if (gs.count)
        wake_from_g(waker, &gs);
}

static void start_sleep(struct sim_g *g, int64_t deadline) {
    timer_arm(&g->last_p->timers, &g->g.timer, deadline);
    kernel_schedule_event(&g->wait_end, deadline);
}

static void requeue_g(struct sim_g *g, struct sim_p *p) {
    struct g_list gs = {0};
    if (!p) {
        g_list_push(&gs, &g->g);
        wake_remotely(g->last_p, &gs);
        return;
    }
    measure_queued(g);
    if (runq_has_work(&p->runq))
        idle_wake();
    runq_put(&p->runq, RING_NORMAL, &g->g, &sim.global);
}

static void start_wait(struct sim_g *g) {
    struct sim_p *p = g->p;
    enum wait_kind kind = g->program.wait_kind;
    int64_t deadline = kernel.now + get_random_between(g->program.wait_ns / 2, g->program.wait_ns);
    if (p && kind == WAIT_IN_SYSCALL)
        p->switches_until_clock = 0;
    turn_switch_out(g, false);
    switch (kind) {
    case WAIT_FOR_WAKE:
        g->is_waiting_for_wake = true;
        break;
    case WAIT_IN_SLEEP:
        start_sleep(g, deadline);
        break;
    case WAIT_IN_YIELD:
        requeue_g(g, p);
        break;
    case WAIT_IN_SYSCALL:
        kernel_schedule_event(&g->wait_end, deadline);
        if (p)
            idle_handoff_p(p);
        else
            idle_recheck();
        return;
    }
    if (p)
        schedule_next(p);
    else
        schedule_next_without_p(g->last_p);
}

void program_handle_completion(void *argument) {
    struct sim_g *g = argument;
    if (!g->is_in_tail)
        wake_targets(g);
    g->is_in_tail = !g->is_in_tail && g->program.tail_ns && !get_random_between(0, TAIL_PERIOD - 1);
    g->remaining_ns = g->is_in_tail ? g->program.tail_ns : g->program.head_ns;
    if (!g->is_in_tail && !g->is_notified) {
        start_wait(g);
        return;
    }
    g->is_notified &= g->is_in_tail;
    kernel_start_thread(&g->completion, g->remaining_ns);
}

static void exit_syscall(struct sim_g *g) {
    bool detaches = !sim.has_explicit_p_count && has_free_detach_slot();
    struct sim_p *p = detaches ? NULL : idle_claim_p(g->last_p);
    if (p)
        turn_begin_batch(p, g);
    if (p || detaches)
        turn_switch_in(g, p);
    else
        requeue_g(g, NULL);
}

// A sleeping G stays in the timer heap until the scheduler looks there.
void program_handle_wait_end(void *argument) {
    struct sim_g *g = argument;
    measure_runnable(g);
    if (g->program.wait_kind == WAIT_IN_SYSCALL)
        exit_syscall(g);
    else if (g->last_p->is_idle)
        idle_assign_p(idle_claim_p(g->last_p));
    else
        sysmon_request_preemption(g->last_p);
}
