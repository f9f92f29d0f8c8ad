#include "syscall_shims/signals/signalfd_waiters.h"

static PER_PROCESS_WRITTEN struct {
    struct lock lock;
    struct list_node *list;
    _Atomic bool is_incomplete; // there was no memory to add some thread
} waiters;

void signalfd_waiters_add(struct thread *t) {
    struct thread_extra *extra = thread_ensure_extra(t);
    if (extra ? extra->signalfd_user != NULL : atomic_exchange(&waiters.is_incomplete, true))
        return;
    if (extra) {
        lock_acquire(&waiters.lock, RANK_SIGNALFD_USERS);
        extra->signalfd_user = t;
        list_append(&waiters.list, &extra->signalfd_node);
        lock_release(&waiters.lock);
    }
    g_unpark(&t->g);
}

void signalfd_waiters_remove(struct thread *t) {
    ASSERT_LOCK_HELD(&t->lock);
    struct thread_extra *extra = t->extra;
    if (!extra || !extra->signalfd_user)
        return;
    lock_acquire(&waiters.lock, RANK_SIGNALFD_USERS);
    list_remove(&waiters.list, &extra->signalfd_node);
    lock_release(&waiters.lock);
}

void signalfd_waiters_wake(struct m *self) {
    struct g_list ready = {0};
    lock_acquire(&waiters.lock, RANK_SIGNALFD_USERS);
    for (struct list_node *node = waiters.list; node; node = list_next(waiters.list, node))
        g_unpark_into(&container_of(node, struct thread_extra, signalfd_node)->signalfd_user->g, &ready);
    lock_release(&waiters.lock);
    for (struct thread *t = NULL; waiters.is_incomplete && (t = thread_get_next(t));)
        g_unpark_into(&t->g, &ready);
    sched_wake_list(self, &ready);

    for (const struct m *m = m_get_next(NULL); m; m = m_get_next(m)) {
        struct thread *t = thread_from_g(m_get_g(m));
        const struct thread_extra *extra = t ? t->extra : NULL;
        if (extra && extra->is_polling_in_kernel)
            g_interrupt(self, &t->g, PENDING_SIGNAL);
    }
}
