// Sending signals to a thread, and selecting the pending signal that it handles next.
//
// A sender sets a bit in `pending_signals` or `process_pending_signals`, and then reads `blocked_signals`. A
// thread that unblocks a signal writes `blocked_signals`, and then reads both pending sets. Each side has a
// full fence between its write and its read, so at least one of them sets PENDING_SIGNAL.
#pragma once

#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/route.h"

// Sends a signal to `target`, whose lock the caller holds. `overruns` and the result are those of
// signal_queue_add.
long signal_post(struct m *self, struct thread *target, const siginfo_t *info, int *overruns);

void signal_post_to_main(struct m *self, const siginfo_t *info);

// Dequeues the next signal in `allowed`: a thread-directed one if there is any, or else a process-directed
// one.
bool signal_dequeue(struct thread *t, uint64_t allowed, siginfo_t *info);

// Dequeues the signal whose handler the running thread runs next into its M's `claimed_signal`, and performs
// the default action of those that have no handler. Returns false if no handler is due.
bool signal_claim(struct thread *t);

static inline bool signal_may_be_pending(const struct thread *t) {
    return unlikely(load_relaxed(&t->g.pending_work) & PENDING_SIGNAL);
}

// Whether the syscall in progress must end so that a handler can run. If so, the thread must not park again.
static inline bool signal_interrupts_syscall(struct thread *t) {
    return signal_may_be_pending(t) && signal_claim(t);
}

// Sends the running thread a signal that terminates the process if it is blocked or has no handler.
void signal_force(struct thread *t, const siginfo_t *info);

_Noreturn void signal_terminate_process(const siginfo_t *info);

static inline void signal_retarget_if_pending(struct m *self, uint64_t signals) {
    if (unlikely(process_pending_signals & signals))
        signal_retarget(self, signals);
}

// Releases the signal state of a thread that exits. Requires its lock.
void signal_discard_pending(struct thread *t);

// Discards `signals` from the process's buffer and from every thread. The caller holds no thread's lock.
void signal_discard_from_process(uint64_t signals);

// Call after a syscall that failed with `error`. Moves the SIGPIPE or SIGXFSZ that it raised from the M to
// the thread.
void signal_collect_raised(struct thread *t, long error);

// Call after a wait. If a signal was sent before the event that ended the wait, and the kernel would have
// selected this thread for it, the handler must run before the syscall returns. sysmon may route it too late
// for that.
void sync_pending_signals(struct thread *t);

// Call before a syscall that must be ordered after all signals already sent. Returns true if a handler is
// due.
bool sync_and_check_signals(struct thread *t);
