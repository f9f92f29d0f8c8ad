// Spare Ms: shared Ms that have neither a P nor a G.
//
// A spare's `assignment` word holds its group's "available" value. Whoever swaps that for something else owns
// the M: another thread that assigns it a P or makes it exit, or the M itself when it finds work. The two
// places where spares are looked up are only hints: a P's `spare`, which needs no lock and serves the steady
// state, and the group's list, from which searches drop the Ms that are not available. A search clears
// `is_listed` and then rereads `assignment`, and an M writes `assignment` and then reads `is_listed`, so no
// spare is lost.
//
// A P's `spare` also waits for that P's timers while the P is idle. sysmon covers idle Ps that have none.
#pragma once

#include "runtime/sched/group.h"

enum assign_flags {
    ASSIGN_SPINNING = 1,    // the caller has counted the M as spinning
    ASSIGN_ON_THIS_CPU = 2, // the caller is about to block, so the M should wake on its CPU
};

// An assignment is NONE, EXIT, an "available" value, or the address of a P, perhaps with ASSIGN_SPINNING.
enum {
    ASSIGNMENT_NONE = 0,
    ASSIGNMENT_EXIT = 1,
    ASSIGNMENT_AVAILABLE = 2,
    ASSIGNMENT_GROUP_SHIFT = 2,
    ASSIGNMENT_FLAG_MASK = 3,
};

static inline bool spare_is_available_value(uintptr_t assignment) {
    return assignment & ASSIGNMENT_AVAILABLE;
}

// Gives a P that the caller owns to a spare M, or to a new one. Returns false if none can be started.
bool spare_assign_p(struct m *self, struct p *p, unsigned flags);

// Wakes a spare M without a P, or starts one, so that it waits in the poller.
void spare_wake_to_poll(struct m *self, struct group *group);

// Takes `p` back from an M that has yet to wake. Returns true if the caller now owns it.
bool spare_revoke_p(struct m *self, struct p *p);

// Whether the P's own spare can be assigned it cheaply.
bool spare_is_ready_for(const struct p *p);

// Whether the P's own spare will wake in time for its earliest timer.
bool spare_waits_for_timers(const struct p *p);

// For an idle P: requests a scan in time for its earliest timer, unless its spare waits for that.
void spare_ensure_timer_waiter(const struct p *p);

// Makes `self` available.
void spare_publish(struct m *self);

// Whether another thread has claimed `self` since spare_publish, or has started it with an assignment.
bool spare_is_claimed(const struct m *self);

// Makes `self` unavailable, and acquires the P that it has been assigned, if any. Returns that P.
struct p *spare_withdraw(struct m *self);

// Removes an M that is exiting or changing its group from the group's list.
void spare_unlist(struct m *m);

// Called by sysmon. Makes the Ms exit that have long been spare. Returns true if others may follow.
bool spare_retire_unused(struct group *group);

// For when no M can be started. Claims a spare M for a locked G, provided that the other Gs keep one besides
// the first M. Returns NULL if there is none.
struct m *spare_take_surplus(struct group *group);
