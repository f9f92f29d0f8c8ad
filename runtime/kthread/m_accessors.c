// The fields of an M that runtime.h exposes.
#include "runtime/kthread/ipi.h"

struct m *m_get_first(void) {
    return m_table.first;
}

struct m *m_get_next(const struct m *m) {
    struct m *next = m ? m->next : m_table.all;
    while (next && next->role == M_DEAD)
        next = next->next;
    return next;
}

enum m_role m_get_role(const struct m *m) {
    return m->role;
}

int m_get_tid(const struct m *m) {
    return m->tid;
}

bool m_has_p(const struct m *m) {
    return load_relaxed(&m->ownership.p);
}

bool m_is_in_syscall(const struct m *m) {
    return m->ipi.state & M_STATE_IN_SYSCALL;
}

struct g *m_get_g(const struct m *m) {
    return m->g;
}

struct g *m_get_locked_g(const struct m *m) {
    return m->dedicated.locked_g;
}

void *m_get_user_data(const struct m *m) {
    return (void *)m->user_data;
}

bool m_was_interrupted(const struct m *m) {
    return m->ipi.was_received;
}

long m_get_call_number(const struct m *m) {
    return load_relaxed(&m->call.number);
}

uint32_t m_get_call_count(const struct m *m) {
    return load_relaxed(&m->call.count);
}

void m_make_permanent(struct m *self) {
    if (!m_is_permanent(self))
        self->is_permanent = true;
}

bool m_is_permanent(const struct m *m) {
    return m->is_permanent;
}

bool m_uses_syscall_proxy(const struct m *m) {
    return m->proxy.is_enabled;
}
