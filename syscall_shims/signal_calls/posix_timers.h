// POSIX timers that signal a thread or measure a thread's CPU time.
//
// The kernel can signal only a kernel thread, so a thread-directed timer signals sysmon, which relays the
// signal.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_timer_create, shim_timer_settime, shim_timer_gettime, shim_timer_getoverrun,
    shim_timer_delete;

void posix_timers_relay_signals(struct m *sysmon);
bool posix_timers_exist(void);

// The thread and the signal of a thread-directed timer, or zero for any other.
struct timer_target {
    int tid, signal;
};

struct timer_target posix_timers_get_target(int id);

void posix_timers_wait_for_relay(void);

// Call before a thread examines the blocked `signals`. Waits until sysmon has relayed earlier expirations.
static inline void posix_timers_sync_signals(const struct thread *t, uint64_t signals) {
    const struct thread_extra *extra = load_relaxed(&t->extra);
    if (unlikely(extra && extra->timer_signals & signals))
        posix_timers_wait_for_relay();
}
