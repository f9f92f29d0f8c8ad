#include "syscall_shims/forward/first_m_call.h"

#include "syscall_shims/core/handler.h"

struct remote_syscall {
    long number;
    const long *arg;
    long result;
};

static void run_remote_syscall(struct m *m, void *argument) {
    (void)m;
    struct remote_syscall *call = argument;
    call->result = sys_call_array(call->number, call->arg);
}

long forward_on_first_m(struct thread *t, long number, const long arg[6]) {
    if (thread_get_m(t) == m_get_first())
        return sys_call_array(number, arg);
    struct remote_syscall call = {number, arg, -ESRCH};
    handoff_enter(&t->g, false, number);
    m_table_lock();
    if (m_get_role(m_get_first()) != M_DEAD)
        remote_call_run(m_get_first(), REMOTE_CALL_IN_HANDLER, run_remote_syscall, &call);
    m_table_unlock();
    handoff_exit(&t->g);
    return call.result;
}
