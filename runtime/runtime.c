// Starting the runtime, and changing its configuration.
#include "runtime/runtime.h"

#include <errno.h>

#include "runtime/kthread/cpu_pin.h"
#include "runtime/kthread/m_stacks.h"
#include "runtime/kthread/syscall_proxy.h"
#include "runtime/sched/cpu_time.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/sysmon_alarm.h"
#include "runtime/sched/turn.h"
#include "runtime/sysmon/cpu_count.h"
#include "runtime/sysmon/sysmon.h"

// The G takes over the CPU time that the thread has used so far.
static void adopt_main_thread(struct m *self, struct g *g) {
    g->m = self;
    self->g = g;
    int64_t now = clock_now();
    sysmon_alarm_finish_activation(now);
    cpu_time_charge(self, g, now, true);
    p_enter(self);
    idle_acquire_p(self);
    turn_begin(self, g, now);
    p_leave(self);
}

struct g *runtime_start(const struct runtime_config *config, struct runtime_error *error) {
    runtime_hooks = config->hooks;
    context_pending_work_handler = config->hooks.handle_pending_work;
    disabled_heuristics = config->disabled_heuristics;
    clock_init(config->read_clock);
    m_table.max_shared_count = config->max_m_count;
    group_table.requested_p_count = config->p_count;

    *error = (struct runtime_error){"mmap", -ENOMEM};
    struct m *self = g_table_init() && waitq_init() ? m_adopt_caller() : NULL;
    struct g *g = self ? g_alloc(self) : NULL;
    if (!g)
        return NULL;
    m_reserve_stacks();
    if (!sysmon_start(self, config->allows_optional_syscalls)) {
        *error = (struct runtime_error){"clone", -EAGAIN};
        return NULL;
    }
    self->group = group_create(self, error);
    if (!self->group) {
        sysmon_stop(self);
        return NULL;
    }
    syscall_proxy_init(self->group->spawner);
    return g;
}

bool runtime_finish_start(struct g *g, struct runtime_error *error) {
    if (!sysmon_finish_start(m_table.first, error))
        return false;
    adopt_main_thread(m_table.first, g);
    return true;
}

void runtime_cancel_start(void) {
    sysmon_stop(m_table.first);
    m_stop_service(m_table.first->group->spawner);
}

uint32_t runtime_get_p_count(void) {
    uint32_t requested_count = group_table.requested_p_count;
    return requested_count ? requested_count : group_table.groups[0]->p_count;
}

uint32_t runtime_set_p_count(struct m *self, uint32_t count) {
    uint32_t old_count = atomic_exchange(&group_table.requested_p_count, count);
    if (!old_count)
        old_count = group_table.groups[0]->cpu_count;
    group_resize_all(self);
    sysmon_request_scan(0);
    self->g->pending_work |= PENDING_MIGRATE; // it may be running detached
    return old_count;
}

uint32_t runtime_set_max_m_count(struct m *self, uint32_t count) {
    (void)self;
    uint32_t old_count = atomic_exchange(&m_table.max_shared_count, count);
    sysmon_request_scan(0);
    return old_count;
}

int runtime_get_group_tid(uint32_t group_index) {
    return group_table.groups[group_index]->spawner->tid;
}

int runtime_create_group(struct m *self) {
    // The idle Ms of some groups could use up the limit, and leave another group with no M.
    if (m_table.max_shared_count)
        return -1;
    struct runtime_error error;
    cpu_pin_enable_exact_restore();
    struct group *group = group_create(self, &error);
    if (!group)
        return -1;
    uint32_t affinity_count = cpu_count_read_affinity(self->tid);
    group->cpu_count = MIN(affinity_count, group_table.groups[0]->cpu_count);
    group_resize_all(self);
    return group->index;
}
