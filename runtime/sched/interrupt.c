#include "runtime/sched/interrupt.h"

#include "runtime/kthread/ipi.h"
#include "runtime/sched/sysmon_alarm.h"

// A switch-in sets `g->m` and later reads `pending_work`, with no fence in between. So if the G is on no M
// and is not parked, it may be in that window, and the fence is made on its behalf.
static struct m *find_m_after_interrupt(const struct g *g) {
    struct m *m = g->m;
    if (m || g_is_waiting(g))
        return m;
    ipi_fence_all();
    return g->m;
}

void interrupt_running_g(struct m *self, struct g *g, enum pending_work work) {
    g->pending_work |= work;
    struct m *m = find_m_after_interrupt(g);
    if (m && m != self)
        ipi_send_unless_in_syscall(m);
}

void g_interrupt(struct m *self, struct g *g, enum pending_work work) {
    if (work != PENDING_SIGNAL) {
        interrupt_running_g(self, g, work);
        return;
    }
    g->pending_work |= work;
    if (g->m != self && g_unpark(g)) {
        sched_wake(self, g);
        return;
    }
    struct m *m = find_m_after_interrupt(g);
    if (m && m != self)
        ipi_send(m);
}

// A thread's CPU clock advances between two reads only while it runs.
static bool is_m_on_cpu(const struct m *m) {
    int64_t first_ns = clock_read_thread_cpu(m->tid);
    return clock_read_thread_cpu(m->tid) != first_ns;
}

// An M in a syscall takes no IPI, and one would abort a page fault that userfaultfd serves. sysmon retakes
// the P in those cases.
NOINLINE void interrupt_preempt_long_g(struct m *self, struct p *p) {
    struct m *m = p->m;
    struct g *g = m ? m->g : NULL;
    if (!g || !atomic_exchange(&p->runs_long_g, false))
        return;
    if (!m_is_in_syscall(m) && is_m_on_cpu(m))
        interrupt_running_g(self, g, PENDING_PREEMPT);
    else
        sysmon_request_scan(0);
}
