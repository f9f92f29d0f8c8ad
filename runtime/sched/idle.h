// Idle Ps, and waking one when there is work.
//
// An idle P has its bit set in the group's bitmap, and belongs to whoever clears that bit.
//
// No queued G is left while a P is idle. Whoever queues a G fences and reads the counts, and wakes a P if one
// is idle and no M is spinning (looking for work). An M that stops looking first publishes that, by making
// its P idle and leaving the spinners, and then fences and reads every queue. One of the two sees the other.
//
// A waker that is about to wait puts the G in its run-next slot and wakes no P, but only while some M is
// spinning or is the watcher. The watcher is an idle M that wakes every WATCH_INTERVAL_NS and steals from the
// run-next slot of a P that has stopped switching. That store is not fenced, so sysmon's scan covers a
// watcher that just quit.
#pragma once

#include "runtime/sched/group.h"

static inline bool idle_has_p(const struct group *group) {
    return load_relaxed(&group->idle.p_count) > 0;
}

static inline uint32_t idle_get_running_p_count(const struct group *group) {
    int32_t count = (int32_t)group_get_p_count(group) - load_relaxed(&group->idle.p_count);
    return (uint32_t)MAX(count, 0);
}

// Whether a G that has been queued needs an idle P to be woken.
static inline bool idle_needs_spinner(const struct group *group) {
    return idle_has_p(group) && !load_relaxed(&group->idle.spinning_count) &&
           load_relaxed(&group->idle.watch_mode) != WATCH_ALL_QUEUES;
}

// Whether a G in a run-next slot is sure to be stolen soon if a P is idle.
static inline bool idle_is_run_next_watched(const struct group *group) {
    return load_relaxed(&group->idle.watch_mode) || load_relaxed(&group->idle.spinning_count);
}

// Makes a P that the caller owns idle. The caller must then check for work, as idle_recheck does.
void idle_put_p(struct p *p);

// Returns true if `p` was idle, and now belongs to the caller.
bool idle_claim_p(struct p *p);

// Claims an idle P, `preferred` if possible, or returns NULL.
struct p *idle_claim_any_p(struct group *group, struct p *preferred);

// Gives `self`, which has no P, an idle one. Returns NULL if there is none.
struct p *idle_acquire_p(struct m *self);

// Assigns an idle P to a spare M, which starts out spinning. Does nothing if an M is already spinning.
void idle_wake_spinner(struct m *self, struct group *group);

// Call after queueing a G that another P could run.
static inline void idle_wake(struct m *self, struct group *group) {
    full_fence();
    if (idle_needs_spinner(group))
        idle_wake_spinner(self, group);
}

// Call after a P has become idle, or an M has stopped spinning or watching.
void idle_recheck(struct m *self, struct group *group);

// Returns false if enough Ms are spinning already.
bool idle_start_spinning(struct m *self);

// Does nothing unless `self` is spinning. Includes idle_recheck.
void idle_stop_spinning(struct m *self);

// Disposes of a P that the caller owns and will not run: assigns it to a spare M if it has work, timers that
// are about to fire, or descriptors that nobody polls, and otherwise makes it idle. Returns false, with
// nothing changed, if it needs an M and none can be started. `is_leaving_cpu` says that the caller is about
// to block.
bool idle_handoff_p(struct m *self, struct p *p, bool is_leaving_cpu);

// Makes the P idle even if it has work, for which sysmon then keeps trying to find an M.
void idle_abandon_p(struct p *p);

// For an M that must do without its P, if it has one.
void idle_give_up_p(struct m *self);
