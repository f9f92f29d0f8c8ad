// Sleeping and waking Ms.
//
// The sleeper swaps its `wakeup_futex` from AWAKE to IN_FUTEX or IN_EPOLL before it enters the kernel, and
// resets it afterwards. A waker swaps in WOKEN, and makes a syscall only if the old value was one of the two.
// So a wake-up that comes first is not lost. A sleep may also end early, and the caller rechecks its
// condition.
#pragma once

#include "runtime/kthread/m.h"

enum wakeup_state { WAKEUP_AWAKE, WAKEUP_WOKEN = 1, WAKEUP_IN_FUTEX = 2, WAKEUP_IN_EPOLL = 4 };

struct epoll_event;

// Both sleep until m_wake or the monotonic `deadline`, but may return up to the M's timer slack before it.
// m_sleep returns the time since m_wake if that ended the sleep, and otherwise 0.
int64_t m_sleep(struct m *self, int64_t deadline);
long m_sleep_in_epoll(struct m *self, int64_t deadline, int epoll_fd, struct epoll_event *events,
                      int max_count);

// Safe in a signal handler.
void m_wake(struct m *m);

void m_set_timer_slack_slow_path(struct m *self, uint32_t slack_ns);

static inline void m_set_timer_slack(struct m *self, uint32_t slack_ns) {
    if (unlikely(self->sleep.timer_slack_ns != slack_ns))
        m_set_timer_slack_slow_path(self, slack_ns);
}
