// The signals that are pending for one thread.
//
// Each has a bit in `pending_signals`, and each instance has an entry with its siginfo. A bit with no entry
// stands for a tkill from this process, so that pthread_kill and cancellation need no memory.
#pragma once

#include "syscall_shims/core/thread.h"

// Requires the thread's lock. Returns 0, or -EAGAIN if there is no memory for a real-time signal. `overruns`
// is NULL except for a timer's signal, and then receives the si_overrun of the queued signal.
long signal_queue_add(struct thread *t, const siginfo_t *info, int *overruns);

// Dequeues the next signal in `allowed`, in the kernel's order. Acquires the thread's lock.
bool signal_queue_pop(struct thread *t, uint64_t allowed, siginfo_t *info);

// Calls `visit` for each instance of the pending `signal`, in order, until it returns false. Requires the
// thread's lock.
void signal_queue_visit(const struct thread *t, int signal,
                        bool (*visit)(const siginfo_t *info, void *argument), void *argument);

// Requires the thread's lock.
void signal_queue_discard(struct thread *t, uint64_t signals);

// The caller must hold no thread's lock.
void signal_queue_discard_all_threads(uint64_t signals);

// Returns the signal of `set` that the kernel would dequeue first: the lowest fault signal, or else the
// lowest.
int signal_select_next(uint64_t set);

// Whether the signal of the timer `timer_id` is pending. Requires the thread's lock.
bool signal_queue_has_timer(const struct thread *t, int timer_id);

// Discards the signal of the timer `timer_id`, if it is pending. Requires the thread's lock.
void signal_queue_discard_timer(struct thread *t, int timer_id);

// Whether the threads' queues together have reached RLIMIT_SIGPENDING. Call the second function after a
// change to that limit.
bool signal_queue_is_full(void);
void signal_queue_invalidate_limit(void);

// The siginfo of a tkill from this process.
siginfo_t signal_make_tkill_info(int signal);
