#include "runtime/sched/locked_m.h"

#include "runtime/kthread/cpu_pin.h"
#include "runtime/kthread/ipi.h"
#include "runtime/kthread/m_sleep.h"
#include "runtime/sched/cpu_time.h"
#include "runtime/sched/detach.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/interrupt.h"
#include "runtime/sched/spare.h"
#include "runtime/sched/turn.h"

// Protects every G's `locked_m`, and every M's `locked_g` and `lock_reasons`.
static PER_PROCESS_WRITTEN struct lock bindings_lock;

// The main thread has the first slot.
static bool is_main(const struct g *g) {
    return !g->slot;
}

// `m` stops whatever it is doing. Another G that is blocked on it restarts its syscall elsewhere. sched_next
// reads `locked_g` after it has set `m->g`, so after the fence one side sees the other.
static void claim_m(struct m *self, struct m *m, struct g *g) {
    ASSERT_LOCK_HELD(&bindings_lock);
    m->dedicated.locked_g = g;
    m_set_role(m, M_LOCKED);
    cpu_pin_release(m);
    m->ownership.requests |= REQUEST_SLOW_PATH;
    if (m != self) {
        m_wake(m);
        ipi_fence_all();
    }
    struct g *current_g = m->g;
    if (current_g && current_g != g && current_g->m == m) {
        current_g->pending_work |= PENDING_MIGRATE;
        if (m != self)
            ipi_send(m);
    }
}

// The main thread's M is always the first M, since their ids must agree.
static struct m *find_m(struct m *self, struct g *g) {
    struct group *group = group_get_for_g(g);
    struct m *m = is_main(g) ? m_table.first : NULL;
    if (!m && g->m == self && self->role == M_SHARED && self->group == group && !self->is_permanent)
        m = self;
    if (!m && (m = group_start_m(self, group, (struct m_config){.role = M_LOCKED, .locked_g = g})))
        return m;
    if (m || (m = spare_take_surplus(group)))
        claim_m(self, m, g);
    return m;
}

// Returns the number of the syscall that `self` is handling, or -1.
static int32_t get_current_call(const struct m *self) {
    struct g *g = self->g;
    if (!g || context_get_form(&g->context) == FORM_INTERRUPTED)
        return -1;
    const struct frame *frame = context_get_frame(&g->context);
    return frame_get_pc(frame) ? (int32_t)frame_get_syscall_number(frame) : -1;
}

// A new thread inherits `inherited_reasons` from the G that is locked to `self`, together with their calls.
static void record_calls(const struct m *self, struct m *m, uint32_t reasons, uint32_t inherited_reasons) {
    for (; reasons; reasons &= reasons - 1) {
        int bit = __builtin_ctz(reasons);
        m->lock_calls.numbers[bit] =
            inherited_reasons >> bit & 1 ? self->lock_calls.numbers[bit] : get_current_call(self);
    }
}

struct m *g_lock_to_m(struct m *self, struct g *g, uint32_t reasons) {
    lock_acquire(&bindings_lock, RANK_LOCKED_M);
    struct m *m = g->locked_m;
    bool is_new = !m;
    if (is_new)
        m = find_m(self, g);
    if (m) {
        record_calls(self, m, reasons & ~m->dedicated.lock_reasons, 0);
        m->dedicated.lock_reasons |= reasons;
        g->locked_m = m;
    }
    lock_release(&bindings_lock);
    if (m && is_new)
        interrupt_running_g(self, g, PENDING_MIGRATE);
    return m;
}

bool g_lock_to_new_m(struct m *self, struct g *g, uint32_t reasons, unsigned long unshared_flags) {
    const struct m_config config = {
        .role = M_LOCKED,
        .group = group_get_for_g(g),
        .locked_g = g,
        .lock_reasons = reasons,
        .unshared_flags = unshared_flags,
    };
    g->locked_m = m_clone(self, &config);
    if (g->locked_m)
        record_calls(self, g->locked_m, reasons, self->dedicated.lock_reasons);
    return g->locked_m;
}

// `group_index` is the G's new group if this leaves it no inherited state of its own, or -1 to keep its
// group.
static void remove_reasons(struct m *self, struct g *g, uint32_t reasons, int group_index) {
    lock_acquire(&bindings_lock, RANK_LOCKED_M);
    struct m *m = g->locked_m;
    // First, so that a G which sees the reasons removed creates its threads in the new group.
    if (m && group_index >= 0)
        g->group_index = (uint8_t)group_index;
    uint32_t remaining = m ? atomic_fetch_and(&m->dedicated.lock_reasons, ~reasons) & ~reasons : 0;
    lock_release(&bindings_lock);
    if (m && !remaining)
        interrupt_running_g(self, g, PENDING_MIGRATE);
}

void g_unlock_from_m(struct m *self, struct g *g, uint32_t reasons) {
    remove_reasons(self, g, reasons, -1);
}

void g_unlock_into_group(struct m *self, struct g *g, uint32_t reasons, uint32_t group_index) {
    ASSERT(group_index < group_table.group_count);
    remove_reasons(self, g, reasons, (int)group_index);
}

uint32_t g_get_lock_reasons(const struct g *g) {
    const struct m *m = g->locked_m;
    return m ? m->dedicated.lock_reasons : 0;
}

int g_get_kernel_tid(const struct g *g) {
    const struct m *m = g->locked_m;
    if (m)
        return m->tid;
    if (!is_main(g))
        return group_get_for_g(g)->spawner->tid;
    cpu_pin_release(m_table.first);
    return process_id;
}

// The M is still locked, so no M of its old group is cloned from it when it gives up its P.
static void change_group(struct m *self, struct group *group) {
    idle_give_up_p(self);
    detach_release_slot(self);
    spare_unlist(self);
    self->ownership.last_p = NULL;
    self->group = group;
}

bool locked_m_enter(struct m *self, struct g *g) {
    ASSERT(g->locked_m == self && g->m == self);
    bool is_charged = p_get_current(self) || self->detach.slot;
    if (is_charged)
        cpu_time_charge(self, g, clock_now(), true);
    lock_acquire(&bindings_lock, RANK_LOCKED_M);
    for (struct group *group; (group = group_get_for_g(g)) != self->group;) {
        lock_release(&bindings_lock);
        change_group(self, group);
        lock_acquire(&bindings_lock, RANK_LOCKED_M);
    }
    bool stays_locked = self->dedicated.lock_reasons;
    if (!stays_locked) {
        g->locked_m = NULL;
        self->dedicated.locked_g = NULL;
        m_set_role(self, M_SHARED);
    }
    lock_release(&bindings_lock);
    if (stays_locked) {
        idle_give_up_p(self);
        detach_release_slot(self);
    } else if (!is_charged) {
        cpu_time_charge(self, g, clock_now(), true);
    }
    return stays_locked;
}

bool g_enter_locked_mode(struct g *g) {
    struct m *self = load_relaxed(&g->m);
    p_enter(self);
    bool stays_locked = locked_m_enter(self, g);
    p_leave(self);
    if (!stays_locked)
        g->pending_work |= PENDING_MIGRATE; // it needs a P or a detach slot
    return stays_locked;
}

NOINLINE void locked_m_end(struct m *self, struct g *g) {
    ASSERT(g->locked_m == self);
    g->locked_m = NULL;
    self->must_exit = true;
}
