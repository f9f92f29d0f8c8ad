// Detached Ms: shared Ms that run a G without a P, scheduled by the kernel like native threads.
//
// An M detaches when its G has long turns, when sysmon retakes its P, and when it returns from a blocking
// syscall. It takes a P again when its G waits. Each detached M holds one of its group's DETACH_SLOTS_PER_P
// slots per P, which bounds their number. Gs with long turns that find no slot wait in the preempted queue,
// and sysmon rotates them through the slots.
#pragma once

#include "runtime/sched/group.h"

// Claims a slot for `m`, in `preferred_p` if possible. Returns NULL if all are taken.
struct m *_Atomic *detach_claim_slot(struct m *m, struct p *preferred_p);

// Frees `slot` if `m` still holds it.
void detach_free_slot(struct m *self, struct m *m, struct m *_Atomic *slot);

static inline void detach_release_slot(struct m *self) {
    struct m *_Atomic *slot = self->detach.slot;
    if (likely(!slot))
        return;
    self->detach.slot = NULL;
    detach_free_slot(self, self, slot);
}

// Whether `self` holds a slot. sysmon takes the slots of Ms that are blocked in a syscall.
static inline bool detach_has_slot(const struct m *self) {
    return self->detach.slot && load_relaxed(self->detach.slot) == self;
}

// For an M with no P: gives it a slot, if it has none and its group allows that. Returns whether it has one.
bool detach_acquire_slot(struct m *self);

// Whether the slot of `self` is one of those that may be held while its G is parked.
bool detach_is_slot_reservable(const struct m *self);

enum detach_result { DETACH_DONE, DETACH_NO_SLOT, DETACH_NO_M };

// Hands off the P of `self`, which keeps running its G. Requires group_detaches_long_gs.
enum detach_result detach_from_p(struct m *self);
