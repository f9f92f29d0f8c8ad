// Selects the thread that handles a process-directed signal.
//
// Finding that every thread blocks a signal takes a scan of all threads, so the result is kept: for each
// signal in `signal_tracked_set`, every thread that accepts it is in a short list. The scanner sets the bit
// and then reads each thread's mask. A thread that unblocks a signal writes its mask, and then reads the set
// and adds itself to the list. Each side has a full fence between its write and its read.
#pragma once

#include "syscall_shims/core/thread.h"

extern _Atomic uint64_t signal_tracked_set;

// Whether `t`, which may be NULL, is alive and does not block the signal whose bit is `bit`.
static inline bool thread_accepts_signal(const struct thread *t, uint64_t bit) {
    return t && t->is_alive && !(t->blocked_signals & bit);
}

// Returns a thread that accepts `signal`, preferring the main thread, or NULL. It may exit at any time.
struct thread *signal_select_target(int signal);

// The same, among the threads that are using a CPU or waiting for one.
struct thread *signal_select_busy_target(int signal);

void signal_add_tracked_target(struct thread *t);

// Call once `t` is alive and accepts `signals`, after a full fence.
static inline void signal_note_unblocked(struct thread *t, uint64_t signals) {
    if (unlikely(load_relaxed(&signal_tracked_set) & signals))
        signal_add_tracked_target(t);
}
