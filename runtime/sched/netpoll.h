// The scheduler's side of the poller: who calls epoll_wait, and when.
//
// Up to MAX_POLLING_M_COUNT spare Ms of each group sleep in epoll, so that one remains when another leaves
// with events. While none does, running Ps poll without waiting.
//
// An M sets `uses_poller_fd` and then reads the epoll descriptor. poller_set_epoll_fd writes the descriptor
// and then waits for every M's flag to clear, so no M uses a number that has been given back to the program.
#pragma once

#include "runtime/sched/group.h"

// Whether descriptors are registered and no M of the group waits for them.
static inline bool netpoll_needs_waiter(const struct group *group) {
    return poller_get_source_count() && !load_relaxed(&group->polling_m_count);
}

// Collects the Gs whose descriptors have had events, without waiting.
void netpoll_check(struct m *self, struct g_list *ready);

// Makes a spare M one of those that poll, if another is of use. Returns whether it is one.
bool netpoll_try_join(struct m *self);
void netpoll_leave(struct m *self);

// Like m_sleep, for an M that has joined, but also ends at an event.
void netpoll_wait(struct m *self, int64_t deadline, struct g_list *ready);
