// The scheduling policy, as pure functions of times, counts and the cost model. The rest of sched/ and
// sysmon/ is mechanism. tests/simulation runs these same functions in virtual time.
#pragma once

#include "runtime/core/runq.h"
#include "runtime/sched/cost_model.h"

enum {
    MAX_BATCH_SWITCH_COUNT = 127, // a prime, so that a batch does not always end on the same G of a cycle
    MAX_GLOBAL_BATCH = 64,
    STEAL_SAMPLE_COUNT = 4,
    DETACH_SLOTS_PER_P = 14,
    RESERVABLE_SLOTS_PER_P = 6,
};

static inline int64_t policy_average(int64_t average, int64_t sample) {
    return average + (sample - average) / 4;
}

// Follows the lower quartile or so, because samples taken under load include time on the kernel's run queue.
static inline int64_t policy_update_wake_latency(int64_t estimate_ns, int64_t sample_ns) {
    estimate_ns += sample_ns > estimate_ns ? estimate_ns / 32 : -estimate_ns / 12;
    return MIN(MAX(estimate_ns, MIN_WAKE_LATENCY_NS), MAX_WAKE_LATENCY_NS);
}

// The number of switches until the clock is next read. A turn of several microseconds evicts the slow path
// from the caches, which makes it cost more, so a few such turns share one.
static inline uint32_t policy_get_batch_size(int64_t average_turn_ns) {
    int64_t count = cost_get_clock_interval_ns() / (average_turn_ns + 1) + 2;
    return average_turn_ns < 2 * cost_get_clock_interval_ns() ? (uint32_t)MIN(count, MAX_BATCH_SWITCH_COUNT)
                                                              : 1;
}

// Whether the clock is read around each of the G's turns, whatever the other turns on its P are like.
static inline bool policy_needs_own_batch(const struct g_history *history) {
    return history->turn_ns >= 2 * cost_get_clock_interval_ns();
}

// Turn length

// Three long turns in a row make a G long, and three short ones make it short again. A single turn decides
// only if it has lasted for a whole slice.
static inline void policy_record_turn(struct g_history *history, int64_t turn_ns) {
    int64_t limit_ns = 2 * cost_get_long_turn_ns();
    history->turn_ns =
        (uint32_t)(turn_ns >= LONG_SLICE_NS ? limit_ns
                                            : policy_average(history->turn_ns, MIN(turn_ns, limit_ns)));
}

// A turn that ended in a preemption says nothing about the G, unless it had used up a slice.
static inline void policy_record_preemption(struct g_history *history, int64_t turn_ns) {
    if (turn_ns >= cost_get_slice_ns())
        history->turn_ns = (uint32_t)(2 * cost_get_long_turn_ns());
}

static inline bool policy_has_long_turns(const struct g_history *history) {
    return history->turn_ns >= cost_get_long_turn_ns();
}

// Also true of a G none of whose turns has been measured.
static inline bool policy_may_run_long(const struct g_history *history) {
    return !history->fair_at || policy_has_long_turns(history);
}

// Whether a G with shorter turns runs detached this once, because it would make the P's next timer late.
static inline bool policy_delays_timer(const struct g_history *history, int64_t now, int64_t timer_deadline) {
    return history->turn_ns >= cost_get_slice_ns() && timer_deadline - now < history->turn_ns;
}

// Waking

static inline void policy_record_tail(struct g_history *history, int64_t tail_ns) {
    history->tail_ns = (uint32_t)policy_average(history->tail_ns, MIN(tail_ns, 4 * cost_get_short_tail_ns()));
}

// Whether the G should wake an idle P for the Gs that it wakes, instead of leaving them to its own P. A
// tail is part of a turn, so an old one does not count once the turns are short.
static inline bool policy_wakes_eagerly(const struct g_history *history) {
    return MIN(history->tail_ns, history->turn_ns) >= cost_get_short_tail_ns();
}

// With only one P there is no watcher, so a G in the run-next slot may wait for sysmon. For some time after
// that has happened, its waker is preempted by each wake-up, as it would be by the kernel.
static inline bool policy_defers_to_woken(uint32_t stalled_at_ms, int64_t now) {
    return stalled_at_ms && (uint32_t)(now / MILLISECOND) - stalled_at_ms < RESERVATION_NS / MILLISECOND;
}

// Fair shares. Service advances a G's `fair_at` by the time that a fair scheduler would have needed to give
// it that service, among `runnable_count` Gs. Waiting earns credit for at most one slice.

static inline void policy_record_service(struct g_history *history, int64_t now, int64_t service_ns,
                                         uint32_t runnable_count) {
    int64_t credit_ns = cost_get_slice_ns() * runnable_count;
    history->fair_at = MAX(history->fair_at, now - service_ns - credit_ns) + service_ns * runnable_count;
}

static inline enum ring_index policy_choose_ring(const struct g_history *history, int64_t now) {
    return history->fair_at <= now ? RING_PRIORITY : RING_NORMAL;
}

// Whether a woken G goes before its waker. A new G does not, since its creator is likely to create more.
static inline bool policy_precedes_waker(const struct g_history *history, int64_t now) {
    return history->fair_at && policy_choose_ring(history, now) == RING_PRIORITY;
}

// For a G that another displaces from the run-next slot. If it was put there in an earlier turn, it is a link
// of a chain, and has had less than its fair share even if the chain has not.
static inline enum ring_index policy_choose_displaced_ring(const struct g_history *history, int64_t now,
                                                           bool is_same_turn) {
    return is_same_turn && policy_precedes_waker(history, now) ? RING_PRIORITY : RING_NORMAL;
}

struct ring_service {
    int64_t slice_began_at; // of the run-next slot and the priority ring
    bool is_normal_turn;    // the latest batch began with the normal ring, because that was due
};

// The run-next slot and the priority ring together go ahead of the normal ring for one slice at a time. The
// slice begins after the turn of the normal ring's G, however long that was. Call at the start of each batch.
static inline bool policy_is_normal_ring_due(struct ring_service *service, const struct runq *runq,
                                             int64_t now) {
    bool follows_normal_turn = service->is_normal_turn && runq_get_ring_length(runq, RING_PRIORITY);
    bool is_contested = runq_get_ring_length(runq, RING_NORMAL) || load_relaxed(&runq->next);
    service->is_normal_turn =
        !follows_normal_turn && is_contested && now - service->slice_began_at >= cost_get_slice_ns();
    if (follows_normal_turn || !is_contested || service->is_normal_turn)
        service->slice_began_at = now;
    return service->is_normal_turn;
}

// Within a batch the run-next G goes before the priority ring, unless its turn would end the batch.
static inline bool policy_skips_run_next(const struct runq *runq) {
    const struct g *g = load_relaxed(&runq->next);
    return g && unlikely(g->switch_flags) && runq_get_ring_length(runq, RING_PRIORITY);
}

// How many Gs a P takes from the global queue at once.
static inline uint32_t policy_get_global_batch(uint32_t global_count, uint32_t p_count) {
    return MIN(global_count / p_count + 1, MAX_GLOBAL_BATCH);
}

// Whether the next turn of a P whose normal ring is not empty goes to the global queue. `credit` carries the
// remainder from one call to the next.
static inline bool policy_is_global_queue_due(uint32_t *credit, uint32_t global_count, uint32_t ring_length,
                                              uint32_t p_count) {
    uint32_t share = global_count / p_count + 1;
    bool is_due = *credit >= ring_length;
    *credit = is_due ? *credit - ring_length : *credit + share;
    return is_due;
}

// Whether a G goes to a non-empty global queue instead of the normal ring. A ring that overflowed would send
// its oldest Gs to the back of that queue, perhaps repeatedly.
static inline bool policy_bypasses_ring(uint32_t ring_length) {
    return ring_length >= RING_SLOT_COUNT * 3 / 4;
}

// The number of Gs that a busy P takes from another. A difference of one is left, or a G would move back and
// forth.
static inline uint32_t policy_get_balance_count(uint32_t own_length, uint32_t victim_length) {
    if (victim_length <= own_length || own_length >= RING_SLOT_COUNT / 2)
        return 0;
    return (victim_length - own_length) / 2;
}

// After a preempted G has run for `service_ns` on a P: how long that P serves its `short_count` other Gs
// before the next of the group's `preempted_count`.
static inline int64_t policy_get_preempted_delay(int64_t service_ns, uint32_t short_count,
                                                 uint32_t preempted_count, uint32_t p_count) {
    return service_ns * short_count * MIN(p_count, preempted_count) / MAX(preempted_count, 1);
}

// The average length of a group's queues is kept in sixteenths of a G, up to this.
static inline int64_t policy_get_max_queue_length(uint32_t p_count) {
    return 16L * 8 * p_count;
}

static inline int64_t policy_record_queue_length(int64_t average_length, uint32_t length, uint32_t p_count) {
    return policy_average(average_length, MIN(16L * length, policy_get_max_queue_length(p_count)));
}

// The kernel gives an M the same weight however many Gs it serves. So while the queues are long, Gs with long
// turns run on the Ps too, and not on Ms of their own.
static inline bool policy_is_saturated(int64_t average_queue_length, uint32_t p_count, bool was_saturated) {
    return average_queue_length > (was_saturated ? 16L : 4 * 16L) * p_count;
}

// Idle Ps

// `average_idle_ns` is the time that the P has recently had to wait for a G that another G woke.
static inline int64_t policy_get_spin_ns(int64_t average_idle_ns) {
    return average_idle_ns < 2 * cost_get_wake_ns() ? cost_get_wake_ns() : 0;
}

static inline int64_t policy_get_max_idle_ns(void) {
    return 6 * cost_get_wake_ns();
}

static inline int64_t policy_record_idle(int64_t average_idle_ns, int64_t idle_ns) {
    return policy_average(average_idle_ns, MIN(idle_ns, policy_get_max_idle_ns()));
}

// The longer the watcher has found no stalled waker, the less often it checks. A delay is then at most 0.2%
// of the time since the previous one.
static inline int64_t policy_get_watch_interval_ns(int64_t watched_ns) {
    return MIN(MAX(watched_ns / 512, WATCH_INTERVAL_NS), SCAN_INTERVAL_NS / 4);
}

// `average_wait_ns` is the time for which an M has recently been spare before a hand-off gave it a P. That
// includes the wake-up of the M that hands off, and its call.
static inline int64_t policy_get_spare_spin_ns(int64_t average_wait_ns) {
    return average_wait_ns && average_wait_ns < 6 * cost_get_wake_ns() ? 8 * cost_get_wake_ns() : 0;
}

static inline int64_t policy_record_spare_wait(int64_t average_wait_ns, int64_t wait_ns) {
    int64_t max_ns = 16 * cost_get_wake_ns();
    return policy_average(average_wait_ns ? average_wait_ns : max_ns, MIN(wait_ns, max_ns));
}

// At most half of the running Ps spin.
static inline bool policy_allows_spinning(uint32_t spinning_count, uint32_t running_count) {
    return 2 * spinning_count < running_count;
}

// A steal of `count` Gs has kept the thief busy for `busy_ns`. Returns the new average per G.
static inline int64_t policy_record_steal(int64_t average_turn_ns, int64_t busy_ns, uint32_t count) {
    return policy_average(average_turn_ns, MIN(busy_ns / count, 4 * cost_get_migration_ns()));
}

// Whether Gs whose turns average `turn_ns` finish sooner where they are queued than they would on another P.
static inline bool policy_is_steal_futile(int64_t turn_ns) {
    return turn_ns < cost_get_migration_ns();
}

// The Ps together poll for descriptor events about once in four wake latencies.
static inline int64_t policy_get_poll_interval_ns(uint32_t p_count) {
    return 4 * cost_get_wake_ns() * p_count;
}

// Yields and locks

// How often Gs that only yield let the kernel run another thread. Among several Gs that costs about 2% of the
// time.
static inline int64_t policy_get_kernel_yield_interval_ns(bool is_alone) {
    return is_alone ? cost_get_migration_ns() : 2 * cost_get_wake_ns();
}

// Whether a G that has run for `holder_turn_ns` is preempted by a waiter that keeps losing a lock to it.
static inline bool policy_hands_off_lock(const struct g_history *waiter, int64_t holder_turn_ns) {
    return holder_turn_ns >= cost_get_slice_ns() && waiter->turn_ns < cost_get_wake_ns();
}

// With more work than this between two collisions on a lock, running in parallel pays.
static inline bool policy_is_contention_futile(int64_t interval_ns) {
    return interval_ns < cost_get_migration_ns() / 2;
}

static inline int64_t policy_get_lock_pause_ns(int64_t pause_ns, bool is_futile) {
    return is_futile ? MIN(2 * pause_ns + cost_get_migration_ns() / 8, 2 * cost_get_wake_ns()) : pause_ns / 2;
}

// sysmon

// Stalls come in bursts, so the scan after one is prompt, and each scan without one doubles the interval.
static inline int64_t policy_get_scan_interval_ns(int64_t interval_ns, bool has_found_stall) {
    return has_found_stall ? 2 * cost_get_wake_ns() : MIN(2 * interval_ns, SCAN_INTERVAL_NS);
}

// How long an M may go without a switch before it loses its P. A G whose turns are known not to be long is
// suspected in a burst only if the latest stalled M was blocked. Otherwise each retake would cause the next.
static inline int64_t policy_get_stall_ns(const struct g_history *history, int64_t scan_interval_ns,
                                          bool was_blocked) {
    if (policy_may_run_long(history))
        return MIN(scan_interval_ns, cost_get_slice_ns());
    return was_blocked ? MIN(scan_interval_ns, cost_get_long_turn_ns()) : cost_get_long_turn_ns();
}

// For a G that runs on a P without waiting, while no M of its own is allowed. Returns the time at which it is
// preempted, or NO_DEADLINE. `timer_deadline` is the P's earliest timer.
static inline int64_t policy_get_preemption_time(int64_t started_at, bool has_priority_work,
                                                 bool has_other_work, int64_t timer_deadline) {
    if (has_priority_work)
        return started_at;
    return has_other_work ? MIN(started_at + LONG_SLICE_NS, timer_deadline) : timer_deadline;
}
