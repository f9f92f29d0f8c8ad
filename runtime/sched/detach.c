#include "runtime/sched/detach.h"

#include "runtime/kthread/cpu_pin.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/sysmon_alarm.h"

static struct m *_Atomic *claim_slot_in_range(struct m *m, struct p *first_p, uint32_t start, uint32_t end) {
    const struct group *group = first_p->group;
    uint32_t p_count = load_acquire(&group->p_count);
    for (uint32_t i = 0; i < p_count; i++) {
        struct p *p = group->ps[(first_p->index + i) % p_count];
        for (struct m *_Atomic *slot = p->detach_slots + start; slot < p->detach_slots + end; slot++) {
            struct m *expected = NULL;
            if (!load_relaxed(slot) && compare_swap(slot, &expected, m))
                return slot;
        }
    }
    return NULL;
}

struct m *_Atomic *detach_claim_slot(struct m *m, struct p *preferred_p) {
    struct m *_Atomic *slot = claim_slot_in_range(m, preferred_p, 0, RESERVABLE_SLOTS_PER_P);
    if (!slot)
        slot = claim_slot_in_range(m, preferred_p, RESERVABLE_SLOTS_PER_P, DETACH_SLOTS_PER_P);
    // A slot that is freed just now may miss this flag, but sysmon clears it at every rotation.
    if (!slot && !load_relaxed(&preferred_p->group->is_out_of_slots)) {
        preferred_p->group->is_out_of_slots = true;
        sysmon_request_scan(clock_now() + SCAN_INTERVAL_NS);
    }
    return slot;
}

NOINLINE void detach_free_slot(struct m *self, struct m *m, struct m *_Atomic *slot) {
    struct group *group = m->group;
    struct m *expected = m;
    if (compare_swap(slot, &expected, NULL) && load_relaxed(&group->is_out_of_slots)) {
        group->is_out_of_slots = false;
        idle_recheck(self, group);
    }
}

bool detach_acquire_slot(struct m *self) {
    DEBUG_ASSERT(!p_get_current(self));
    if (!group_allows_detach())
        return false;
    if (!detach_has_slot(self))
        self->detach.slot = detach_claim_slot(self, group_get_nearest_p(self->group, self));
    return self->detach.slot;
}

bool detach_is_slot_reservable(const struct m *self) {
    const struct group *group = self->group;
    for (uint32_t i = 0; i < group_get_p_count(group); i++)
        if ((uintptr_t)self->detach.slot - (uintptr_t)group->ps[i]->detach_slots <
            RESERVABLE_SLOTS_PER_P * sizeof(struct m *))
            return true;
    return false;
}

enum detach_result detach_from_p(struct m *self) {
    struct p *p = p_get_current(self);
    struct m *_Atomic *slot = detach_claim_slot(self, p);
    if (!slot)
        return DETACH_NO_SLOT;
    cpu_pin_release(self);
    p->detach_count++;
    if (!idle_handoff_p(self, p_release(self), false)) {
        p_acquire(self, p);
        detach_free_slot(self, self, slot);
        return DETACH_NO_M;
    }
    self->detach.slot = slot;
    return DETACH_DONE;
}
