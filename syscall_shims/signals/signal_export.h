// Exports a thread's blocked pending signals to the kernel, for a signalfd or an exec. Copies are queued on
// the thread's M for the duration of one syscall, and those that the syscall consumed are then removed from
// the thread's queue.
#pragma once

#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/route.h"

struct signal_export {
    uint64_t thread_signals, buffered_signals, saved_kernel_mask;
    uint32_t counts[SIGNAL_COUNT];
};

static inline bool signal_export_is_needed(const struct thread *t) {
    return (load_relaxed(&t->pending_signals) | signal_buffer_get_set()) & load_relaxed(&t->blocked_signals);
}

// Exports up to `max_count` instances of each signal. Until signal_export_end, the M blocks all but IPIs.
void signal_export_begin(struct thread *t, uint32_t max_count, struct signal_export *export);
void signal_export_end(struct thread *t, struct signal_export *export);
