#include "runtime/sysmon/reclaim.h"

#include "runtime/kthread/cpu_pin.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/spare.h"
#include "runtime/sched/sysmon_alarm.h"
#include "runtime/sysmon/cpu_count.h"

// `taskset -p` changes only the first thread, so that one counts while it is a shared M of the group.
static int get_affinity_tid(const struct group *group) {
    struct m *first = m_table.first;
    if (first->role != M_SHARED || first->group != group)
        return group->spawner->tid;
    cpu_pin_release(first);
    return first->tid;
}

void reclaim_update_p_counts(struct m *self, uint32_t quota_count) {
    for (uint32_t i = 0; i < group_table.group_count; i++) {
        struct group *group = group_table.groups[i];
        cpu_pin_follow_spawner(group->spawner, group, i);
        uint32_t affinity_count = cpu_count_read_affinity(get_affinity_tid(group));
        group->cpu_count = MIN(affinity_count, quota_count);
    }
    group_resize_all(self);
}

// After a burst of threads, each free G that an idle P holds may keep a whole slab in memory.
static void flush_free_gs(struct m *sysmon, struct group *group) {
    for (uint32_t i = 0; i < group_get_p_count(group); i++) {
        struct p *p = group->ps[i];
        if (!__atomic_load_n(&p->free_gs.count, __ATOMIC_RELAXED) || !idle_claim_p(p))
            continue;
        g_table_flush(&p->free_gs);
        if (!idle_handoff_p(sysmon, p, false))
            idle_abandon_p(p);
    }
}

void reclaim_resources(struct m *sysmon) {
    reclaim_update_p_counts(sysmon, cpu_count_read_quota());
    sysmon_alarm_clear_reclaim_request();
    bool has_more = m_trim();
    for (uint32_t i = 0; i < group_table.group_count; i++) {
        flush_free_gs(sysmon, group_table.groups[i]);
        has_more |= spare_retire_unused(group_table.groups[i]);
    }
    has_more |= g_table_trim();
    has_more |= runtime_hooks.reclaim_resources(sysmon);
    if (has_more)
        sysmon_request_reclaim();
    if (group_table.first_m_use == FIRST_M_NEEDED && m_can_start_shared())
        group_table.first_m_use = FIRST_M_RESERVED;
}
