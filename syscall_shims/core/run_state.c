#include "syscall_shims/core/run_state.h"

#include "syscall_shims/core/sysmon_call.h"

struct query {
    struct m *m;
    bool is_blocked;
};

static void run_query(struct m *sysmon, void *argument) {
    (void)sysmon;
    struct query *query = argument;
    query->is_blocked = m_is_blocked(query->m);
}

COLD bool thread_is_blocked_in_kernel(const struct thread *t) {
    struct query query = {thread_get_m(t)};
    if (!query.m || !m_is_in_syscall(query.m))
        return false;
    uint32_t call_count = m_get_call_count(query.m);
    sysmon_call(run_query, &query);
    return query.is_blocked && thread_get_m(t) == query.m && m_is_in_syscall(query.m) &&
           m_get_call_count(query.m) == call_count;
}
