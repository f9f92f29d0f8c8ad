// Routing of process-directed signals.
//
// Such a signal stays in the kernel's queue or, if goro's handler has received it, in a buffer.
// `process_pending_signals` has a bit for each that may be pending. Whoever sets a bit then interrupts one
// thread that does not block the signal, and that thread dequeues it when it next runs. If all threads block
// it, the bit stays set until one unblocks it; pending.h has the ordering. A thread that dequeues a signal
// clears the bit first, and queries the kernel again afterwards. A thread that blocks a pending signal, or
// exits, retargets it.
#pragma once

#include "syscall_shims/core/thread.h"
#include "syscall_shims/signals/actions.h"

// Carries a timer's expiration to sysmon. glibc sends this signal only to threads, so it is never
// process-directed.
enum { TIMER_RELAY_SIGNAL = GLIBC_CANCEL_SIGNAL };

extern _Atomic uint64_t process_pending_signals;

// Queries the kernel, routes the newly pending signals, and returns all that are pending for the process.
uint64_t signal_route(struct m *self);

// The same, and on return each pending signal that is routed to the running thread `t` has set its
// PENDING_SIGNAL.
void signal_route_sync(const struct thread *t);

// Whether any thread may perform the default action at once for a signal that `target` was seen not to block.
bool signal_can_apply_default(const struct thread *target, int signal);

// Selects new target threads for those of `signals` that are pending.
void signal_retarget(struct m *self, uint64_t signals);

// Returns the process-directed signals in `allowed` that the running thread `t` may be able to dequeue.
uint64_t signal_get_available_set(const struct thread *t, uint64_t allowed);

// Dequeues the next process-directed signal in `allowed` for the running thread `t`.
bool signal_dequeue_from_process(const struct thread *t, uint64_t allowed, siginfo_t *info);

// Dequeues from the kernel: first what was sent to the calling M, then what was sent to the process.
bool signal_dequeue_from_kernel(uint64_t set, siginfo_t *info);

// These are async-signal-safe. The first returns false if the signal is already in the buffer.
bool signal_buffer_add(const siginfo_t *info);
bool signal_buffer_pop(uint64_t allowed, siginfo_t *info);
bool signal_buffer_peek(int signal, siginfo_t *info);
uint64_t signal_buffer_get_set(void);
uint64_t signal_buffer_get_history(void); // the signals that signal_buffer_add has ever received
void signal_buffer_discard_timer(int timer_id);
