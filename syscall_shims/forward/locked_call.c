#include "syscall_shims/forward/locked_call.h"

#include "syscall_shims/forward/forward.h"

long migrate_to_locked_m(struct thread *t) {
    struct m *m = thread_get_m(t);
    if (!g_lock_to_m(m, &t->g, LOCK_TRYING))
        return -EAGAIN;
    return thread_is_on_locked_m(t) && g_enter_locked_mode(&t->g) ? 0 : SHIM_RESTART;
}

void migrate_finish(struct thread *t, uint32_t reasons) {
    if (reasons)
        g_lock_to_m(thread_get_m(t), &t->g, reasons);
    if (g_get_lock_reasons(&t->g) & LOCK_TRYING)
        g_unlock_from_m(thread_get_m(t), &t->g, LOCK_TRYING);
}

long migrate_finish_if_succeeded(struct thread *t, uint32_t reasons, long result) {
    migrate_finish(t, result < 0 ? 0 : reasons);
    return result;
}

bool migrate_if_identity_differs(struct thread *t) {
    if (t == threads.main && thread_get_m(t) != m_get_first())
        g_lock_to_m(thread_get_m(t), &t->g, LOCK_TRYING);
    return t->g.locked_m && !thread_is_on_locked_m(t);
}

long forward_on_locked_m(struct thread *t, uint32_t reasons, const long arg[6]) {
    long result = migrate_to_locked_m(t);
    return result ? result
                  : migrate_finish_if_succeeded(
                        t, reasons, forward_syscall(t, CALL_MAY_BLOCK, get_syscall_number(t), arg));
}

long forward_and_lock(struct thread *t) {
    return forward_on_locked_m(t, LOCK_OTHER_STATE, get_syscall_args(t));
}
