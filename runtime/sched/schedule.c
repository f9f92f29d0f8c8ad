#include "runtime/sched/schedule.h"

#include "runtime/sched/cpu_time.h"
#include "runtime/sched/dedicated_m.h"
#include "runtime/sched/detach.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/netpoll.h"
#include "runtime/sched/preempt.h"
#include "runtime/sched/spare.h"
#include "runtime/sched/steal.h"
#include "runtime/sched/turn.h"
#include "runtime/sched/wait_for_work.h"
#include "runtime/sched/wake.h"

enum { PREFETCH_MIN_RING_LENGTH = 8 };

// Gs at the end of a long queue are in no cache, and the address of a G's stack can only be read from the G.
static NOINLINE void prefetch_followers(const struct p *p, enum ring_index ring) {
    const struct g *second = runq_peek(&p->runq, ring, 1);
    g_prefetch(runq_peek(&p->runq, ring, 2));
    if (second)
        context_prefetch(&second->context);
}

static struct g *take_from_ring(struct p *p, enum ring_index ring) {
    uint32_t length = runq_get_ring_length(&p->runq, ring);
    if (length > PREFETCH_MIN_RING_LENGTH)
        prefetch_followers(p, ring);
    return length ? runq_take(&p->runq, ring) : NULL;
}

struct g *schedule_take_local(struct p *p) {
    struct g *g = policy_skips_run_next(&p->runq) ? NULL : runq_take_next(&p->runq);
    if (!g)
        g = take_from_ring(p, RING_PRIORITY);
    return g ? g : take_from_ring(p, RING_NORMAL);
}

bool schedule_poll(struct m *self, int64_t now) {
    struct p *p = p_get_current(self);
    if (!netpoll_needs_waiter(p->group))
        return false;
    struct g_list ready = {0};
    netpoll_check(self, &ready);
    store_relaxed(&p->polled_at, now);
    p->polled_until_switch = load_relaxed(&p->switch_count) + ready.count;
    bool has_events = ready.count;
    wake_queue_locally(self, &ready, now);
    return has_events;
}

bool schedule_refill(struct m *self, int64_t now) {
    struct p *p = p_get_current(self);
    struct group *group = p->group;
    uint32_t p_count = group_get_p_count(group);
    struct g_list gs = {0};
    if (shared_queue_get_length(&p->inbox))
        gs = shared_queue_take(&p->inbox, RANK_INBOX, UINT32_MAX);
    if (p_get_timer_deadline(p) <= now)
        p_expire_timers(p, now, &gs);
    bool has_queued = gs.count;
    if (gs.count)
        wake_queue_locally(self, &gs, now);

    // A batch must not overflow the ring again. While the ring is long, take_normal serves the global queue.
    uint32_t global_count = shared_queue_get_length(&group->global);
    if (global_count && runq_get_ring_length(&p->runq, RING_NORMAL) < RING_SLOT_COUNT / 2) {
        uint32_t max_count =
            steal_is_backing_off(p) ? STEAL_SAMPLE_COUNT : policy_get_global_batch(global_count, p_count);
        gs = shared_queue_take(&group->global, RANK_GLOBAL_QUEUE, max_count);
        has_queued |= gs.count != 0;
        for (struct g *g; (g = g_list_pop(&gs));)
            runq_put(&p->runq, RING_NORMAL, g, &group->global);
    }

    // Events are better left in the kernel than queued here, where the memory that a poll touches would go
    // cold.
    if (now - load_relaxed(&p->polled_at) >= policy_get_poll_interval_ns(p_count) &&
        load_relaxed(&p->switch_count) >= p->polled_until_switch)
        has_queued |= schedule_poll(self, now);
    return has_queued;
}

// Serves the normal ring and the global queue in proportion to their lengths.
static struct g *take_normal(struct p *p) {
    struct group *group = p->group;
    uint32_t global_count = shared_queue_get_length(&group->global);
    uint32_t ring_length = runq_get_ring_length(&p->runq, RING_NORMAL);
    struct g *g = NULL;
    if (unlikely(global_count) && ring_length &&
        policy_is_global_queue_due(&p->global_credit, global_count, ring_length, group_get_p_count(group)))
        g = shared_queue_take(&group->global, RANK_GLOBAL_QUEUE, 1).head;
    return g ? g : take_from_ring(p, RING_NORMAL);
}

// Once per slice, the run-next G goes behind the normal ring, whose head runs. So a chain of Gs that wake
// each other shares one slice, and the priority ring starves neither.
static struct g *take_by_service(struct p *p, int64_t now) {
    struct g *g = NULL;
    if (policy_is_normal_ring_due(&p->ring_service, &p->runq, now) || chaos_should_inject()) {
        g = take_normal(p);
        struct g *chained_g = runq_take_next(&p->runq);
        if (g && chained_g) {
            g_note_runnable(chained_g, now);
            wake_queue_at_tail(p, chained_g);
        }
        g = g ? g : chained_g;
    }
    if (!g)
        g = take_from_ring(p, RING_PRIORITY);
    if (!g)
        g = runq_take_next(&p->runq);
    if (!g && (g = take_normal(p)))
        p->ring_service.slice_began_at = now;
    return g;
}

static struct g *take_preempted(struct group *group) {
    return group_is_preempted_queue_ready(group)
               ? shared_queue_take(&group->preempted, RANK_GLOBAL_QUEUE, 1).head
               : NULL;
}

static void record_idle_end(struct p *p, int64_t now) {
    if (!p->idle_since)
        return;
    p->last_idle_ns = now - p->idle_since;
    // Only another running P can make an event as likely to come soon as a wake-up is.
    p->average_idle_ns = policy_record_idle(
        p->average_idle_ns,
        p->was_woken_by_event && idle_get_running_p_count(p->group) < 2 ? SECOND : p->last_idle_ns);
    p->idle_since = 0;
    p->balanced_at = now;
    p->was_woken_by_event = false;
}

// Looks beyond the P's own queue, which is empty. Advances `now`.
static struct g *search_for_g(struct m *self, struct p *p, int64_t *now) {
    steal_measure_turns(p, *now);
    bool is_first_search = !p->idle_since;
    if (is_first_search)
        p->idle_since = *now;
    // When events come back to back, polling here avoids making the P idle for each batch of them.
    p->was_woken_by_event =
        is_first_search &&
        (p->last_idle_ns < cost_get_wake_ns() || load_relaxed(&p->group->is_poller_watched)) &&
        schedule_poll(self, *now);
    if (!p->was_woken_by_event && !steal_with_spinning(self, *now))
        return NULL;
    *now = clock_now();
    return take_by_service(p, *now);
}

static struct g *find_g_on_p(struct m *self, struct p *p, int64_t *now) {
    if (*now - p->balanced_at >= cost_get_slice_ns() && !p->idle_since && runq_has_work(&p->runq))
        steal_to_balance(self, *now);
    bool has_queued = schedule_refill(self, *now) || p->idle_since;
    struct g *g = *now >= p->preempted_due_at ? take_preempted(p->group) : NULL;
    if (!g)
        g = take_by_service(p, *now);
    if (!g)
        g = take_preempted(p->group);
    if (!g) {
        g = search_for_g(self, p, now);
        has_queued = true;
    }
    if (!g)
        return NULL;
    record_idle_end(p, *now);
    if (self->ownership.is_spinning)
        idle_stop_spinning(self);
    else if (has_queued && runq_get_length(&p->runq))
        idle_wake(self, p->group);
    return g;
}

static void complete_handoff(struct m *self, struct p *p, int64_t now) {
    // Having woken on the CPU of the M that is about to block, this one must not keep it from its syscall.
    const struct m *pinning_m = load_relaxed(&p->pinning_m);
    store_relaxed(&p->pinning_m, NULL);
    if (pinning_m && pinning_m != self && !m_is_in_syscall(pinning_m))
        SYS(sched_yield);
    int64_t handoff_at = load_relaxed(&p->handoff_at);
    if (!handoff_at)
        return;
    store_relaxed(&p->handoff_at, 0);
    histogram_add(&p->stats.handoff_latency, now - handoff_at);
    trace(self, TRACE_HANDOFF_TAKEN, NULL, 0);
}

static struct g *wait_as_dedicated_m(struct m *self) {
    if (self->turn.chosen_g)
        wake_remotely(self, self->turn.chosen_g);
    self->turn.chosen_g = NULL;
    if (!self->dedicated.reserved_g) {
        idle_give_up_p(self);
        detach_release_slot(self);
    }
    if (!self->must_exit)
        return dedicated_m_wait(self);
    spare_unlist(self);
    self->turn.is_clock_current = false;
    p_leave(self);
    m_exit(self);
}

// Returns a G that the caller has the right to queue or run. Advances `now`.
static struct g *find_runnable_g(struct m *self, int64_t *now) {
    for (;; *now = clock_now()) {
        if (self->dedicated.reserved_g || self->dedicated.locked_g || self->must_exit) {
            struct g *g = wait_as_dedicated_m(self);
            *now = self->dedicated.locked_g == g ? *now : clock_now();
            return g;
        }
        struct g *g = self->turn.chosen_g;
        self->turn.chosen_g = NULL;
        if (!g && detach_has_slot(self) && group_detaches_long_gs(self->group))
            g = shared_queue_take(&self->group->preempted, RANK_GLOBAL_QUEUE, 1).head;
        if (g)
            return g;
        if (unlikely(load_relaxed(&self->group->is_polling_m_requested)))
            self->group->is_polling_m_requested = false;
        struct p *p = p_get_current(self);
        if (!p && load_relaxed(&self->spare.assignment))
            p = spare_withdraw(self); // of a new M
        if (!p && !self->turn.has_vacated)
            p = idle_acquire_p(self);
        self->turn.has_vacated = false;
        detach_release_slot(self);
        if (p && unlikely(p->index >= group_get_p_count(p->group)) && group_retire_p(self))
            continue;
        if (p) {
            complete_handoff(self, p, *now);
            if ((g = find_g_on_p(self, p, now)))
                return g;
        }
        wait_for_work(self);
    }
}

// Returns false if the G has been passed on instead.
static bool prepare_to_run(struct m *self, struct g *g, int64_t now) {
    if (g->locked_m == self && !g->reserved_m && !p_get_current(self) && !self->detach.slot)
        return true;
    if (dedicated_m_wake(g))
        return false;
    const struct p *p = p_get_current(self);
    if (group_get_for_g(g) != self->group || (!p && !detach_has_slot(self))) {
        wake_remotely(self, g);
        return false;
    }
    bool is_long = g->switch_flags & SWITCH_LONG_TURNS;
    bool detaches = p && (is_long || policy_delays_timer(&g->history, now, p_get_timer_deadline(p))) &&
                    group_detaches_long_gs(self->group);
    if (detaches && detach_from_p(self) == DETACH_NO_SLOT && is_long) {
        preempt_queue_g(self, g);
        return false;
    }
    return true;
}

static NOINLINE struct g *switch_in_slow_path(struct m *self, struct g *g) {
    bool is_locked = load_relaxed(&self->dedicated.locked_g) && !p_get_current(self) && !self->detach.slot;
    int64_t now = is_locked ? 0 : turn_read_clock(self);
    if (!is_locked)
        store_relaxed(&self->g, NULL);
    while (!g || !prepare_to_run(self, g, now))
        g = find_runnable_g(self, &now);
    struct p *p = p_get_current(self);
    if (g->locked_m != self || p)
        turn_begin(self, g, now ? now : clock_now());
    else if (load_relaxed(&self->g) != g)
        cpu_time_charge(self, NULL, clock_now(), true);
    if (p)
        store_relaxed(&p->switch_count, load_relaxed(&p->switch_count) + 1);
    if (chaos_should_inject())
        g->pending_work |= PENDING_PREEMPT;
    turn_switch_in_slow_path(self, g);
    self->turn.is_clock_current = false;
    store_relaxed(&self->call.must_vacate, false);
    return g;
}

static COLD void wake_signalled_g(struct m *self, struct g *g) {
    if (g_unpark(g))
        wake_remotely(self, g);
}

// Completes g_park_under_lock; see core/g.h.
static void recheck_unfenced_g(struct m *self, bool has_swapped) {
    struct g *g = self->turn.unfenced_g;
    self->turn.unfenced_g = NULL;
    if (has_swapped)
        fence_after_swap();
    else
        full_fence();
    if (unlikely(load_relaxed(&g->pending_work) & PENDING_SIGNAL))
        wake_signalled_g(self, g);
}

HOT_PATH struct g *sched_next(struct m *self) {
    struct p *p = p_enter(self);
    struct g *g = NULL;
    if (likely(self->turn.switches_until_clock)) {
        self->turn.switches_until_clock--;
        g = self->turn.chosen_g ? self->turn.chosen_g : schedule_take_local(p);
        self->turn.chosen_g = NULL;
    }
    if (self->turn.unfenced_g)
        recheck_unfenced_g(self, g);
    if (likely(g && !g->switch_flags && !load_relaxed(&g->locked_m))) {
        store_relaxed(&p->switch_count, load_relaxed(&p->switch_count) + 1);
        turn_switch_in(self, g);
    } else {
        g = switch_in_slow_path(self, g);
    }
    atomic_signal_fence(memory_order_seq_cst);
    const struct g *locked_g = load_relaxed(&self->dedicated.locked_g);
    if (unlikely(locked_g) && locked_g != g)
        g->pending_work |= PENDING_MIGRATE;
    p_leave(self);
    return g;
}
