#include "syscall_shims/signals/signal_export.h"

#include "syscall_shims/signals/queue.h"

// A tag in padding of siginfo_t that the kernel preserves. It distinguishes an exported copy from a
// process-directed signal.
enum { EXPORT_TAG = 0x6c656e74, EXPORT_TAG_INDEX = 3 };

static void export_signal(const struct m *m, siginfo_t info, struct signal_export *export) {
    ((int *)&info)[EXPORT_TAG_INDEX] = EXPORT_TAG;
    if (!SYS(rt_tgsigqueueinfo, process_id, m_get_tid(m), info.si_signo, &info))
        export->counts[info.si_signo - 1]++;
}

struct export_context {
    const struct m *m;
    uint32_t max_count;
    struct signal_export *export;
};

static bool export_queued_signal(const siginfo_t *info, void *argument) {
    struct export_context *context = argument;
    export_signal(context->m, *info, context->export);
    return info->si_signo >= FIRST_REALTIME_SIGNAL &&
           context->export->counts[info->si_signo - 1] < context->max_count;
}

void signal_export_begin(struct thread *t, uint32_t max_count, struct signal_export *export) {
    struct m *m = thread_get_m(t);
    uint64_t blocked = t->blocked_signals & ~SIGNAL_BIT(IPI_SIGNAL);
    *export = (struct signal_export){.saved_kernel_mask =
                                         signal_set_kernel_mask(SIG_BLOCK, ~SIGNAL_BIT(IPI_SIGNAL))};
    m_get_shim_state(m)->has_exported_signals = true;
    lock_acquire(&t->lock, RANK_THREAD);
    export->thread_signals = t->pending_signals & blocked;
    for (uint64_t remaining = export->thread_signals; remaining; remaining &= remaining - 1)
        signal_queue_visit(t, get_lowest_signal(remaining), export_queued_signal,
                           &(struct export_context){m, max_count, export});
    lock_release(&t->lock);
    export->buffered_signals = signal_buffer_get_set() & blocked & ~export->thread_signals;
    siginfo_t info;
    for (uint64_t remaining = export->buffered_signals; remaining; remaining &= remaining - 1)
        if (signal_buffer_peek(get_lowest_signal(remaining), &info))
            export_signal(m, info, export);
}

// The kernel dequeues the M's signals first. A process-directed one means that no copy remains, and is
// requeued.
static bool dequeue_exported_signal(const struct m *m, int signal, siginfo_t *info) {
    if (!signal_dequeue_from_kernel(SIGNAL_BIT(signal), info))
        return false;
    if (((int *)info)[EXPORT_TAG_INDEX] != EXPORT_TAG) {
        SYS(rt_sigqueueinfo, m_get_tid(m), signal, info);
        return false;
    }
    return true;
}

void signal_export_end(struct thread *t, struct signal_export *export) {
    struct m *m = thread_get_m(t);
    for (uint64_t remaining = export->thread_signals | export->buffered_signals; remaining;
         remaining &= remaining - 1) {
        int signal = get_lowest_signal(remaining);
        uint32_t consumed_count = export->counts[signal - 1];
        siginfo_t info;
        while (consumed_count && dequeue_exported_signal(m, signal, &info))
            consumed_count--;
        if (consumed_count && export->buffered_signals & SIGNAL_BIT(signal))
            signal_buffer_pop(SIGNAL_BIT(signal), &info);
        for (; consumed_count && export->thread_signals & SIGNAL_BIT(signal); consumed_count--)
            signal_queue_pop(t, SIGNAL_BIT(signal), &info);
    }
    m_get_shim_state(m)->has_exported_signals = false;
    signal_set_kernel_mask(SIG_SETMASK, export->saved_kernel_mask);
}
