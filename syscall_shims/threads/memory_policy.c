#include "syscall_shims/threads/memory_policy.h"

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/threads/thread_groups.h"

// The policy of the process at activation. The first caller reads it, before any thread has changed its own.
static PER_PROCESS struct {
    struct lock lock;
    bool is_known;
    struct memory_policy policy;
} initial;

// Fails if the system can have more than 64 nodes.
static bool read_policy(struct memory_policy *policy) {
    int mode = 0;
    long error = SYS(get_mempolicy, &mode, &policy->nodes, 8 * sizeof policy->nodes, NULL, 0);
    policy->mode = (uint32_t)mode;
    return !error;
}

static bool read_initial_policy(void) {
    lock_acquire(&initial.lock, RANK_THREAD_GROUPS);
    bool is_known = initial.is_known = initial.is_known || read_policy(&initial.policy);
    lock_release(&initial.lock);
    return is_known;
}

// Returns false if the policy of the running thread's M cannot be recorded.
static bool record_policy(struct thread *t) {
    struct memory_policy policy = {0};
    if (!read_policy(&policy) || !thread_ensure_extra(t))
        return false;
    lock_acquire(&t->lock, RANK_THREAD);
    t->extra->memory_policy =
        (struct memory_policy){policy.mode ^ initial.policy.mode, policy.nodes ^ initial.policy.nodes};
    g_lock_to_m(thread_get_m(t), &t->g, LOCK_MEMORY_POLICY);
    lock_release(&t->lock);
    return true;
}

long shim_set_mempolicy(struct thread *t) {
    const struct m *m = thread_get_m(t);
    if (m_uses_syscall_proxy(m) || !seccomp_allows_on_m(m, __NR_get_mempolicy, (const long[6]){0}))
        return forward_and_lock(t);
    int mode = -1;
    if (!(int)get_syscall_args(t)[0] && !SYS(get_mempolicy, &mode) && !mode)
        return migrate_finish_if_succeeded(t, 0, forward_nonblocking(t));
    if (!read_initial_policy())
        return forward_and_lock(t);
    long result = migrate_to_locked_m(t);
    if (result)
        return result;
    result = forward_nonblocking(t);
    migrate_finish(t, result || record_policy(t) ? 0 : LOCK_OTHER_STATE);
    thread_groups_update(t, t->tid);
    return result;
}
