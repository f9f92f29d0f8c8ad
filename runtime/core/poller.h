// Waiting for descriptors, through one edge-triggered epoll instance. Its descriptor is the only one that
// goro keeps in the program's table, and the layer above keeps it out of the program's way.
//
// A G reads a source's edge count, tries its syscall, and on EAGAIN adds a waiter with that count. If an
// event has arrived in between, the count has changed and the G tries again instead.
#pragma once

#include "runtime/base/list.h"
#include "runtime/core/g.h"

enum direction { DIRECTION_READ, DIRECTION_WRITE, DIRECTIONS };

// An event can arrive after its source has been freed, so the memory must never be reused for another type.
struct poll_source {
    struct lock lock;
    uint8_t registered;           // a bit for each direction
    uint8_t unwaited_event_count; // consecutive events that found no waiter
    // A hang-up, an error or urgent data has arrived, so a short read no longer means that it is drained.
    _Atomic bool has_terminal_event;
    bool is_excluded; // must not be registered
    int fd;
    _Atomic uint32_t edges[DIRECTIONS];
    // These consume what they wait for, so an event wakes one, which wakes the next when it is done.
    struct list_node *exclusive_waiters[DIRECTIONS];
    struct list_node *shared_waiters; // an event wakes them all
};

struct poll_waiter {
    struct list_node node;
    struct g *g;
    _Atomic bool is_queued;
    bool is_exclusive;
    uint8_t directions; // a bit for each; exactly one if it is exclusive
};

enum poller_add_result { POLLER_WAITER_ADDED, POLLER_EVENT_ARRIVED, POLLER_CANNOT_REGISTER };

// For the running G. `seen` has the edge counts of the waiter's directions.
enum poller_add_result poller_add_waiter(struct poll_source *source, struct poll_waiter *waiter,
                                         const uint32_t seen[DIRECTIONS]);
void poller_remove_waiter(struct poll_source *source, struct poll_waiter *waiter);

static inline bool poller_has_exclusive_waiters(const struct poll_source *source, enum direction direction) {
    return __atomic_load_n(&source->exclusive_waiters[direction], __ATOMIC_RELAXED);
}

void poller_wake_next_exclusive(struct poll_source *source, enum direction direction, struct g_list *ready);

// Unregisters the source and collects all its waiters. The caller holds its lock. `is_last_close` says that
// the file is about to be released, which removes it from the epoll instance without a syscall.
void poller_unregister(struct poll_source *source, bool is_last_close, struct g_list *ready);

// The file now has the number `fd`. Its waiters are collected only if it cannot be registered again. The
// caller holds the source's lock.
void poller_change_fd(struct poll_source *source, int fd, struct g_list *ready);

// The number of registered sources.
uint32_t poller_get_source_count(void);

// The rest is for the scheduler, which makes the epoll_wait calls.

struct epoll_event;

// Collects the Gs that wait for these events.
void poller_dispatch(const struct epoll_event *events, long count, struct g_list *ready);

// The epoll descriptor, -1 if there is none, or POLLER_FD_CHANGING.
enum { POLLER_FD_CHANGING = -2 };
int poller_get_epoll_fd(void);

// The first returns once no epoll_ctl call uses the old descriptor, and holds new ones back until the second.
void poller_begin_fd_change(void);
void poller_end_fd_change(int epoll_fd);
