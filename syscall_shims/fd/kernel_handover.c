#include "syscall_shims/fd/kernel_handover.h"

#include "syscall_shims/core/handler.h"
#include "syscall_shims/core/run_state.h"

// There may be no M for a call to block on.
#define HANDOVER_TIMEOUT (500 * MILLISECOND)

static uint32_t count_blocked_calls(const struct m *self, const struct fd_entry *entry) {
    uint32_t count = 0;
    for (const struct m *m = m_get_next(NULL); m; m = m_get_next(m)) {
        struct thread *t = thread_from_g(m_get_g(m));
        if (t && m != self && thread_get_m(t) == m &&
            (t->wait.io.entry == entry || (int)get_syscall_args(t)[0] == entry->source.fd))
            count += thread_is_blocked_in_kernel(t);
    }
    return count;
}

COLD void kernel_handover_run(struct m *self, struct fd_entry *entry, uint32_t own_ref_count) {
    enum { POLL_INTERVAL_MS = 1 };
    struct thread *t = thread_from_g(m_get_g(self));
    fd_entry_exclude_from_poller(self, entry);
    handoff_enter(&t->g, true, get_syscall_number(t));
    int64_t deadline = clock_now() + HANDOVER_TIMEOUT;
    while (count_blocked_calls(self, entry) + own_ref_count <
               __atomic_load_n(&entry->ref_count, __ATOMIC_RELAXED) &&
           clock_now() < deadline)
        SYS(poll, NULL, 0, POLL_INTERVAL_MS);
    handoff_exit(&t->g);
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    entry->source.fd = -1;
    lock_release(&entry->source.lock);
}
