#include "runtime/kthread/m.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

#include "runtime/kthread/cpu_pin.h"
#include "runtime/kthread/ipi.h"
#include "runtime/kthread/m_sleep.h"
#include "runtime/kthread/m_stacks.h"

_Static_assert(offsetof(struct m, stack_top) == M_STACK_TOP, "offsets.h disagrees with struct m");

// Retrying sooner would keep sysmon and the spawner busy for as long as a shortage lasts.
enum { CLONE_RETRY_MS = 10 };

PER_PROCESS_WRITTEN struct m_table m_table;
struct runtime_hooks runtime_hooks;
static PER_PROCESS struct pool m_pool;

static struct m *allocate_m(void) {
    ASSERT_LOCK_HELD(&m_table.lock);
    struct m *m = m_table.dead ? container_of(m_table.dead, struct m, dead_node) : NULL;
    if (m && !m->clear_tid) {
        list_remove(&m_table.dead, &m->dead_node);
        return m;
    }
    m = pool_alloc(&m_pool, sizeof *m);
    if (m) {
        m->ipi.state = M_STATE_DEAD;
        m->id = m_table.next_id++;
        m->next = m_table.all;
        m_table.all = m;
    }
    return m;
}

// Other threads may hold stale pointers to a reused M, so atomic fields are assigned one by one.
static struct m *create_m(const struct m_config *config) {
    struct m *m = allocate_m();
    if (!m)
        return NULL;
    if (!m->stack_top && !m_map_stacks(m)) {
        list_prepend(&m_table.dead, &m->dead_node);
        return NULL;
    }
    m->g = NULL;
    m->group = config->group;
    m->service_function = config->service_function;
    m->ownership.requests = 0;
    m->ownership.last_p = NULL;
    m->dedicated.locked_g = config->locked_g;
    m->dedicated.lock_reasons = config->lock_reasons;
    m->dedicated.deadline = NO_DEADLINE;
    m->spare.assignment = config->assignment;
    m->cpu_time.charged_ns = 0;
    m->sleep.voluntary_switch_count = 0;
    m->must_exit = false;
    m->is_permanent = false;
    memset(m->user_data, 0, sizeof m->user_data);
    return m;
}

static void publish_m(struct m *m, enum m_role role) {
    m->role = (uint8_t)role;
    m_table.shared_count += role == M_SHARED;
    m_table.started_count++;
}

struct m *m_adopt_caller(void) {
    m_table_lock();
    struct m *m = create_m(&(struct m_config){0});
    if (m) {
        m->clear_tid = m->tid = process_id = (int)SYS(getpid);
        m->is_permanent = true;
        long slack_ns = SYS(prctl, PR_GET_TIMERSLACK);
        m->sleep.timer_slack_ns = (uint32_t)MIN((unsigned long)slack_ns, UINT32_MAX);
        m_table.first = m;
        publish_m(m, M_SHARED);
    }
    m_table_unlock();
    return m;
}

static void run_m(void *argument) {
    struct m *m = argument;
    control_read(&m->loaded);
    m_install_signal_stack(m);
    ipi_enable(m);
    if (m->service_function) {
        const uint64_t all_but_ipis = ~(1UL << (IPI_SIGNAL - 1) | 1UL << (IPI_FALLBACK_SIGNAL - 1));
        SYS(rt_sigprocmask, SIG_SETMASK, &all_but_ipis, NULL, sizeof all_but_ipis);
        m->service_function(m);
        m_exit(m);
    }
    context_resume(runtime_hooks.m_started(m));
}

static bool clone_thread(struct m *m, unsigned long unshared_flags) {
    const uint64_t all_signals = UINT64_MAX;
    uint64_t old_mask;
    const unsigned long flags = M_CLONE_FLAGS & ~unshared_flags; // glibc's own, which seccomp filters expect
    struct control control;
    control_read(&control);
    m->clear_tid = -1;
    SYS(rt_sigprocmask, SIG_SETMASK, &all_signals, &old_mask, sizeof old_mask);
    long tid = sys_clone(__NR_clone,
                         (const long[6]){(long)flags, (long)m->stack_top, (long)&m->tid, (long)&m->clear_tid,
                                         (long)control_get_thread_pointer(&control)},
                         run_m, m);
    SYS(rt_sigprocmask, SIG_SETMASK, &old_mask, NULL, sizeof old_mask);
    if (tid < 0) {
        m->clear_tid = 0;
        m_table.was_clone_invalid = tid == -EINVAL;
    }
    return tid > 0;
}

static bool is_at_shared_limit(void) {
    return m_table.max_shared_count && m_table.shared_count >= m_table.max_shared_count;
}

bool m_was_recently_refused(void) {
    uint32_t failed_at_ms = m_table.failed_at_ms;
    return failed_at_ms && (uint32_t)(clock_now() / MILLISECOND) - failed_at_ms < CLONE_RETRY_MS;
}

bool m_was_clone_invalid(void) {
    return m_table.was_clone_invalid;
}

bool m_can_start_shared(void) {
    return !is_at_shared_limit() && !m_was_recently_refused();
}

struct m *m_clone(struct m *self, const struct m_config *config) {
    cpu_pin_release(self);
    m_table_lock();
    bool is_allowed = config->role != M_SHARED || !is_at_shared_limit();
    struct m *m = is_allowed ? create_m(config) : NULL;
    if (m) {
        m->sleep.timer_slack_ns = self->sleep.timer_slack_ns;
        m->proxy.needs_polling = self->proxy.needs_polling;
        m->proxy.is_enabled = self->proxy.is_enabled;
        runtime_hooks.m_created(m, self);
        if (clone_thread(m, config->unshared_flags)) {
            publish_m(m, config->role);
        } else {
            list_prepend(&m_table.dead, &m->dead_node);
            m = NULL;
        }
    }
    if (is_allowed)
        m_table.failed_at_ms = m ? 0 : (uint32_t)(clock_now() / MILLISECOND);
    m_table_unlock();
    return m;
}

struct m *m_start_service(struct m *self, void (*function)(struct m *m)) {
    return m_clone(self, &(struct m_config){.role = M_SERVICE, .service_function = function});
}

void m_set_role(struct m *m, enum m_role role) {
    m_table_lock();
    m_table.shared_count += (uint32_t)((role == M_SHARED) - (m->role == M_SHARED));
    m->role = (uint8_t)role;
    m_table_unlock();
}

void m_exit(struct m *self) {
    cpu_pin_release(self);
    m_table_lock();
    ipi_drain_and_set_state(self, M_STATE_DEAD);
    m_table.shared_count -= self->role == M_SHARED;
    self->role = M_DEAD;
    if (self != m_table.first)
        list_append(&m_table.dead, &self->dead_node);
    m_table_unlock();
    for (;;)
        SYS(exit, 0);
}

void m_wait_until_reaped(struct m *m) {
    for (unsigned round_count = 0; m->tid && !SYS(tgkill, process_id, m->tid, 0);)
        ipi_backoff(m, &round_count);
}

void m_stop_service(struct m *m) {
    m->must_exit = true;
    m_wake(m);
    m_wait_until_reaped(m);
}

bool m_trim(void) {
    bool has_exiting_m = false;
    m_table_lock();
    for (struct list_node *node = m_table.dead; node; node = list_next(m_table.dead, node)) {
        struct m *m = container_of(node, struct m, dead_node);
        if (m->clear_tid)
            has_exiting_m = true;
        else if (m->stack_top)
            m_release_stacks(m);
    }
    m_table_unlock();
    return has_exiting_m;
}

void m_table_lock(void) {
    lock_acquire(&m_table.lock, RANK_M_TABLE);
}

void m_table_unlock(void) {
    lock_release(&m_table.lock);
}
