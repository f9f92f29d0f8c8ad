#include "runtime/sched/group.h"

#include <errno.h>

#include "runtime/kthread/spawner.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/sysmon_alarm.h"

PER_PROCESS struct group_table group_table;
uint32_t disabled_heuristics;

static PER_PROCESS_WRITTEN struct {
    struct lock lock; // protects the creation of groups and Ps, P counts, and P_RETIRED
    struct pool p_pool, group_pool;
} registry;

bool group_has_stealable_work(const struct group *group) {
    for (uint32_t i = 0, count = load_acquire(&group->allocated_p_count); i < count; i++)
        if (p_get_queue_length(group->ps[i]))
            return true;
    return group_has_shared_work(group);
}

struct p *group_get_nearest_p(const struct group *group, const struct m *self) {
    const struct p *last_p = self->ownership.last_p;
    uint32_t index = last_p ? last_p->index : self->id;
    uint32_t count = load_acquire(&group->p_count);
    return group->ps[index < count ? index : index % count];
}

struct m *group_start_m(struct m *self, struct group *group, struct m_config config) {
    config.group = group;
    if (config.role == M_SHARED && !m_can_start_shared())
        return NULL;
    bool has_same_state = self->role == M_SHARED && self->group == group;
    return has_same_state ? m_clone(self, &config) : spawner_clone_m(group->spawner, &config);
}

// Returns false if there is no memory.
static bool add_retired_p(struct group *group) {
    struct p *p = group_table.total_p_count < MAX_P_COUNT ? pool_alloc(&registry.p_pool, sizeof *p) : NULL;
    if (!p)
        return false;
    p->id = group_table.total_p_count;
    p->index = group->allocated_p_count;
    p->group = group;
    p->group_index = group->index;
    p->random_state = p->id * 2654435761U + 1;
    p->average_stolen_turn_ns = 4 * cost_get_migration_ns();
    timer_heap_init(&p->timers);
    group->ps[p->index] = p;
    group->allocated_p_count++;
    group_table.all_ps[p->id] = p;
    group_table.total_p_count++;
    return true;
}

// For a P that the caller owns. Its timers stay, for sysmon to run.
static void retire_p(struct p *p) {
    ASSERT_LOCK_HELD(&registry.lock);
    struct g_list gs = shared_queue_take(&p->inbox, RANK_INBOX, UINT32_MAX);
    for (struct g *g; (g = runq_take_next(&p->runq)) || (g = runq_take(&p->runq, RING_PRIORITY)) ||
                      (g = runq_take(&p->runq, RING_NORMAL));)
        g_list_push(&gs, g);
    shared_queue_put_all(&p->group->global, RANK_GLOBAL_QUEUE, &gs);
    g_table_flush(&p->free_gs);
    p->is_monitored = false;
    p->state = P_RETIRED;
}

static void set_p_count(struct group *group, uint32_t count) {
    ASSERT_LOCK_HELD(&registry.lock);
    while (group->allocated_p_count < count && add_retired_p(group)) {
    }
    group->p_count = MIN(count, group->allocated_p_count);
    for (uint32_t i = 0; i < group->allocated_p_count; i++) {
        struct p *p = group->ps[i];
        if (i < count && p->state == P_RETIRED)
            idle_put_p(p);
        else if (i >= count && idle_claim_p(p))
            retire_p(p);
    }
}

static struct group *allocate_group(void) {
    uint32_t index = group_table.group_count;
    if (index == MAX_GROUP_COUNT)
        return NULL;
    // One that an earlier call could not complete is used again.
    if (!group_table.groups[index])
        group_table.groups[index] = pool_alloc(&registry.group_pool, sizeof(struct group));
    struct group *group = group_table.groups[index];
    if (group && !group->ps)
        group->ps = heap_alloc(MAX_P_COUNT * sizeof(struct p *));
    if (!group_table.all_ps)
        group_table.all_ps = heap_alloc(MAX_P_COUNT * sizeof(struct p *));
    if (!group || !group->ps || !group_table.all_ps)
        return NULL;
    group->index = (uint8_t)index;
    group->cpu_count = 1;
    set_p_count(group, 1);
    return group->p_count ? group : NULL;
}

struct group *group_create(struct m *self, struct runtime_error *error) {
    lock_acquire(&registry.lock, RANK_GROUPS);
    struct group *group = allocate_group();
    *error = (struct runtime_error){"mmap", -ENOMEM};
    if (group) {
        group->spawner = spawner_start(self);
        *error = (struct runtime_error){"clone", -EAGAIN};
    }
    bool is_complete = group && group->spawner;
    group_table.group_count += is_complete;
    lock_release(&registry.lock);
    return is_complete ? group : NULL;
}

void group_resize_all(struct m *self) {
    for (uint32_t i = 0; i < group_table.group_count; i++) {
        struct group *group = group_table.groups[i];
        lock_acquire(&registry.lock, RANK_GROUPS);
        uint32_t requested_count = group_table.requested_p_count;
        uint32_t count = MIN(requested_count ? requested_count : group->cpu_count, MAX_P_COUNT);
        bool has_changed = count != group->p_count;
        if (has_changed)
            set_p_count(group, count);
        lock_release(&registry.lock);
        if (has_changed)
            idle_recheck(self, group);
    }
}

COLD bool group_retire_p(struct m *self) {
    struct p *p = p_get_current(self);
    lock_acquire(&registry.lock, RANK_GROUPS);
    bool is_surplus = p->index >= p->group->p_count;
    if (is_surplus)
        retire_p(p_release(self));
    lock_release(&registry.lock);
    if (is_surplus) {
        idle_stop_spinning(self);
        idle_recheck(self, p->group);
        sysmon_request_scan(0);
    }
    return is_surplus;
}
