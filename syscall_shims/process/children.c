#include "syscall_shims/process/children.h"

#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/signals/child_owner.h"

enum { TOO_MANY_CHILDREN = -1 };

long children_prepare_fork(struct thread *t) {
    if (t != threads.main && thread_ensure_extra(t))
        g_lock_to_m(thread_get_m(t), &t->g, LOCK_CHILDREN);
    if (migrate_if_identity_differs(t))
        return SHIM_RESTART;
    if (!t->g.locked_m)
        m_make_permanent(thread_get_m(t));
    child_owner_begin_fork(t);
    return 0;
}

void children_replace_pid(struct thread *t, int old_pid, int new_pid) {
    struct thread_extra *extra = t->extra;
    if (!(g_get_lock_reasons(&t->g) & LOCK_CHILDREN))
        return;
    size_t i = 0;
    while (i < ARRAY_SIZE(extra->child_pids) && extra->child_pids[i] != old_pid)
        i++;
    if (i < ARRAY_SIZE(extra->child_pids))
        extra->child_pids[i] = new_pid;
    else if (new_pid)
        extra->child_pids[0] = TOO_MANY_CHILDREN;
    int combined_pids = 0;
    for (i = 0; i < ARRAY_SIZE(extra->child_pids); i++)
        combined_pids |= extra->child_pids[i];
    if (!combined_pids)
        g_unlock_from_m(thread_get_m(t), &t->g, LOCK_CHILDREN);
}
