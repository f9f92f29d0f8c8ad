// P: the right to schedule Gs, with a run queue and timers.
//
// An M accesses its P only between p_enter and p_leave. At any other time, in the program, in a page fault or
// in a syscall, sysmon may retake the P without the M's cooperation:
//
//   M, in p_enter                 sysmon, in p_retake
//   set is_using_p                set REQUEST_RETAKE
//   read requests                 membarrier
//   if any, swap them for 0       read is_using_p; if it is clear, swap REQUEST_RETAKE for REQUEST_P_RETAKEN
//
// The membarrier orders the M's store and load, so either sysmon sees the M using its P, or the M sees the
// request. Then one of the two swaps comes first: the M cancels the request, or learns that its P is gone.
#pragma once

#include "runtime/core/runq.h"
#include "runtime/core/stats.h"
#include "runtime/kthread/m.h"
#include "runtime/sched/policy.h"

enum p_state {
    P_RETIRED, // beyond its group's P count; sysmon runs the timers that it still holds
    P_IDLE,
    P_GIVEN, // assigned to an M that has yet to wake
    P_RUNNING,
};

// What other threads ask of an M, at its next p_enter.
enum m_request {
    REQUEST_RETAKE = 1,
    REQUEST_P_RETAKEN = 2,
    REQUEST_SLOW_PATH = 4,  // read the clock at the next switch
    REQUEST_EAGER_WAKE = 8, // a G had to be stolen from its run-next slot
};

struct p {
    // Written by the owner at each switch or wake-up.
    _Atomic uint64_t switch_count;
    _Atomic uint32_t local_wake_count;   // Gs put in the run-next slot
    _Atomic uint32_t notification_count; // see sched_note_notification
    uint16_t run_next_switch_count;      // the low bits of `switch_count` when that last happened
    uint8_t group_index;
    struct group *group;
    struct runq runq;

    struct timer_heap timers CACHE_ALIGNED;
    struct shared_queue inbox; // Gs woken by Ms that have no P

    // Written when the P changes owner.
    _Atomic uint8_t state CACHE_ALIGNED;
    _Atomic bool is_monitored;         // sysmon scans it for as long as it runs
    _Atomic bool runs_long_g;          // its G has long turns, and is preempted for any other
    struct m *_Atomic m;               // the owner
    struct m *_Atomic spare;           // the M that last went idle on it; see spare.h
    struct m *_Atomic assignee;        // the M to which it was last assigned
    _Atomic int64_t handoff_at;        // when the syscall began for which it was handed off, or 0
    const struct m *_Atomic pinning_m; // made that syscall on the CPU to which the next owner is pinned
    _Atomic uint32_t monitor_request_count;
    uint32_t id;    // unique in the process
    uint32_t index; // in its group

    // Private to the owner.
    struct ring_service ring_service CACHE_ALIGNED;
    int64_t preempted_due_at; // when it next serves the preempted queue
    int64_t balanced_at;
    _Atomic int64_t polled_at;
    uint64_t polled_until_switch; // the switch count by which the Gs of that poll have run
    int64_t idle_since;           // 0 while it has work
    int64_t last_idle_ns;
    int64_t average_idle_ns; // see policy_get_spin_ns
    bool was_woken_by_event; // its latest idle period ended with a timer or a descriptor event
    int64_t stolen_at;
    uint32_t stolen_count;          // by its latest steal, until their turns have been measured
    int64_t average_stolen_turn_ns; // per G
    uint32_t random_state;
    uint32_t global_credit; // see policy_is_global_queue_due
    uint32_t slow_wake_count;
    uint64_t steal_count;
    _Atomic uint64_t preemption_count, handoff_count;
    uint64_t detach_count;   // how often its M went on running a G without it
    _Atomic int64_t busy_ns; // CPU time charged to Gs by the Ms for which it is `last_p`

    // Written by sysmon, the watcher and thieves.
    uint64_t scanned_switch_count CACHE_ALIGNED;
    uint32_t scanned_request_count;
    _Atomic uint32_t watched_wake_count, watched_notification_count;
    _Atomic uint64_t stolen_next_count;

    struct m *_Atomic detach_slots[DETACH_SLOTS_PER_P] CACHE_ALIGNED; // see detach.h
    struct g_cache free_gs CACHE_ALIGNED;
    struct stats stats;
};

void p_handle_requests(struct m *self);

// Returns the M's P, or NULL. Calls do not nest.
static inline struct p *p_enter(struct m *self) {
    DEBUG_ASSERT(!self->ownership.is_using_p);
    store_relaxed(&self->ownership.is_using_p, true);
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(load_relaxed(&self->ownership.requests)))
        p_handle_requests(self);
    return load_relaxed(&self->ownership.p);
}

static inline void p_leave(struct m *self) {
    store_release(&self->ownership.is_using_p, false);
}

// The M's P, or NULL, between p_enter and p_leave.
static inline struct p *p_get_current(const struct m *self) {
    DEBUG_ASSERT(self->ownership.is_using_p);
    return load_relaxed(&self->ownership.p);
}

// Makes `self` the owner of a P that the caller has claimed.
void p_acquire(struct m *self, struct p *p);

// Takes the P from `self`, and returns it. The caller must hand it off, or acquire it again.
struct p *p_release(struct m *self);

// Called by sysmon, which owns `p` if this returns true. `granted_slot` is the detach slot in which the M
// runs on, or NULL. With `only_in_syscall` it fails unless the M is in a syscall.
bool p_retake(struct p *p, struct m *m, struct m *_Atomic *granted_slot, bool only_in_syscall);

// Collects the Gs whose timers on `p` may fire at `now`. Any M may call it.
void p_expire_timers(struct p *p, int64_t now, struct g_list *ready);

static inline int64_t p_get_timer_deadline(const struct p *p) {
    return load_relaxed(&p->timers.earliest);
}

// The number of queued Gs that any thief may take.
static inline uint32_t p_get_queue_length(const struct p *p) {
    return runq_get_length(&p->runq) + shared_queue_get_length(&p->inbox);
}
