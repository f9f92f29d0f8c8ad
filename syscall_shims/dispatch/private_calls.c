#include "syscall_shims/dispatch/private_calls.h"

#include "syscall_shims/futex/direct_wait.h"
#include "syscall_shims/futex/robust.h"
#include "syscall_shims/futex/waiter_scan.h"

static long set_procs(struct m *m, long count) {
    return count < 0 || count > MAX_P_COUNT ? -EINVAL : (long)runtime_set_p_count(m, (uint32_t)count);
}

static long set_max_threads(struct m *m, long count) {
    return count < 0 || count > INT32_MAX ? -EINVAL : (long)runtime_set_max_m_count(m, (uint32_t)count);
}

long shim_private_call(struct thread *t) {
    struct m *m = thread_get_m(t);
    switch (get_syscall_number(t)) {
    case PRIVATE_CALL_USE_SHARED_MUTEXES:
        return robust_enable_shared_mutexes(t);
    case PRIVATE_CALL_ABANDON_CONDVAR_WAIT:
        return condvar_wait_abandon((struct waiter *)get_syscall_args(t)[0]);
    case PRIVATE_CALL_UNPARK_FUTEX_WAITERS:
        return futex_unpark_waiters(m, ALL_WAITERS);
    case PRIVATE_CALL_GET_PROCS:
        return runtime_get_p_count();
    case PRIVATE_CALL_SET_PROCS:
        return set_procs(m, get_syscall_args(t)[0]);
    case PRIVATE_CALL_SET_MAX_THREADS:
        return set_max_threads(m, get_syscall_args(t)[0]);
    case PRIVATE_CALL_LOCK_THREAD:
        return g_lock_to_m(m, &t->g, LOCK_REQUESTED) ? 0 : -EAGAIN;
    case PRIVATE_CALL_UNLOCK_THREAD:
        g_unlock_from_m(m, &t->g, LOCK_REQUESTED);
        return 0;
    default:
        return -ENOSYS;
    }
}
