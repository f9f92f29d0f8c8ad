#include "runtime/core/poller.h"

#include <errno.h>
#include <sys/epoll.h>

#include "runtime/base/chaos.h"

enum {
    // A descriptor that is always ready when its G tries it costs a callback and a wake-up for each event.
    MAX_UNWAITED_EVENT_COUNT = 8,
    READ_EVENTS = EPOLLIN | EPOLLPRI | EPOLLRDHUP,
    TERMINAL_EVENTS = EPOLLPRI | EPOLLRDHUP | EPOLLHUP | EPOLLERR,
};

static PER_PROCESS _Atomic int epoll_fd_plus_one;
static PER_PROCESS_WRITTEN _Atomic uint32_t source_count;

// A caller of epoll_ctl increments this and then reads the descriptor. poller_begin_fd_change writes the
// descriptor and then reads this.
static PER_PROCESS_WRITTEN _Atomic uint32_t control_call_count;

uint32_t poller_get_source_count(void) {
    return load_relaxed(&source_count);
}

int poller_get_epoll_fd(void) {
    return epoll_fd_plus_one - 1;
}

void poller_begin_fd_change(void) {
    epoll_fd_plus_one = POLLER_FD_CHANGING + 1;
    for (unsigned round_count = 0; control_call_count;)
        backoff(&round_count);
}

void poller_end_fd_change(int epoll_fd) {
    epoll_fd_plus_one = epoll_fd + 1;
}

// The caller decrements `control_call_count` afterwards, even if the result is -1.
static int acquire_epoll_fd(void) {
    for (unsigned round_count = 0;; backoff(&round_count)) {
        control_call_count++;
        int epoll_fd = poller_get_epoll_fd();
        if (likely(epoll_fd != POLLER_FD_CHANGING))
            return epoll_fd;
        control_call_count--;
    }
}

static long call_epoll_ctl(struct poll_source *source, int operation, unsigned directions) {
    struct epoll_event event = {.events = EPOLLET, .data.ptr = source};
    event.events |= directions & 1U << DIRECTION_READ ? READ_EVENTS : 0;
    event.events |= directions & 1U << DIRECTION_WRITE ? EPOLLOUT : 0;
    int epoll_fd = acquire_epoll_fd();
    long result = epoll_fd < 0 ? -EBADF : SYS(epoll_ctl, epoll_fd, operation, source->fd, &event);
    control_call_count--;
    return result;
}

// The kernel reports a descriptor that is ready when it is added or modified, so no edge is lost.
static NOINLINE bool register_source(struct poll_source *source, unsigned directions) {
    if (source->is_excluded)
        return false;
    directions |= source->registered;
    long result = call_epoll_ctl(source, source->registered ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, directions);
    if (result == -EEXIST)
        result = call_epoll_ctl(source, EPOLL_CTL_MOD, directions);
    if (result)
        return false;
    if (!source->registered)
        source_count++;
    source->registered = (uint8_t)directions;
    return true;
}

static void unregister_source(struct poll_source *source, bool is_last_close) {
    if (!source->registered)
        return;
    if (!is_last_close)
        call_epoll_ctl(source, EPOLL_CTL_DEL, 0);
    source->registered = 0;
    source->unwaited_event_count = 0;
    source_count--;
}

static struct list_node **get_waiter_list(struct poll_source *source, const struct poll_waiter *waiter) {
    return waiter->is_exclusive ? &source->exclusive_waiters[__builtin_ctz(waiter->directions)]
                                : &source->shared_waiters;
}

enum poller_add_result poller_add_waiter(struct poll_source *source, struct poll_waiter *waiter,
                                         const uint32_t seen[DIRECTIONS]) {
    unsigned directions = waiter->directions;
    chaos_inject_delay();
    lock_acquire(&source->lock, RANK_POLL_SOURCE);
    enum poller_add_result result = POLLER_WAITER_ADDED;
    for (unsigned d = 0; d < DIRECTIONS; d++)
        if (directions >> d & 1 && load_relaxed(&source->edges[d]) != seen[d])
            result = POLLER_EVENT_ARRIVED;
    if (result == POLLER_WAITER_ADDED && unlikely(directions & ~source->registered) &&
        !register_source(source, directions))
        result = POLLER_CANNOT_REGISTER;
    if (result == POLLER_WAITER_ADDED) {
        list_append(get_waiter_list(source, waiter), &waiter->node);
        store_relaxed(&waiter->is_queued, true);
        source->unwaited_event_count = 0;
        waiter->g->waits_in_poller = true;
    }
    lock_release(&source->lock);
    return result;
}

void poller_remove_waiter(struct poll_source *source, struct poll_waiter *waiter) {
    if (!load_acquire(&waiter->is_queued))
        return;
    lock_acquire(&source->lock, RANK_POLL_SOURCE);
    if (waiter->is_queued)
        list_remove(get_waiter_list(source, waiter), &waiter->node);
    store_relaxed(&waiter->is_queued, false);
    lock_release(&source->lock);
}

static bool wake_first_waiter(struct list_node **list, struct g_list *ready) {
    if (!*list)
        return false;
    struct poll_waiter *waiter = container_of(*list, struct poll_waiter, node);
    struct g *g = waiter->g;
    list_remove(list, &waiter->node);
    store_release(&waiter->is_queued, false);
    g_unpark_into(g, ready);
    return true;
}

static bool add_edge(struct poll_source *source, enum direction direction, struct g_list *ready) {
    store_relaxed(&source->edges[direction], load_relaxed(&source->edges[direction]) + 1);
    return wake_first_waiter(&source->exclusive_waiters[direction], ready);
}

void poller_wake_next_exclusive(struct poll_source *source, enum direction direction, struct g_list *ready) {
    lock_acquire(&source->lock, RANK_POLL_SOURCE);
    wake_first_waiter(&source->exclusive_waiters[direction], ready);
    lock_release(&source->lock);
}

void poller_unregister(struct poll_source *source, bool is_last_close, struct g_list *ready) {
    ASSERT_LOCK_HELD(&source->lock);
    unregister_source(source, is_last_close);
    for (enum direction d = 0; d < DIRECTIONS; d++)
        while (add_edge(source, d, ready)) {
        }
    while (wake_first_waiter(&source->shared_waiters, ready)) {
    }
}

void poller_change_fd(struct poll_source *source, int fd, struct g_list *ready) {
    unsigned directions = source->registered;
    unregister_source(source, false);
    source->fd = fd;
    if (directions && !register_source(source, directions))
        poller_unregister(source, false, ready);
}

static void dispatch_event(struct poll_source *source, uint32_t events, struct g_list *ready) {
    lock_acquire(&source->lock, RANK_POLL_SOURCE);
    bool has_waiters = source->shared_waiters || source->exclusive_waiters[DIRECTION_READ] ||
                       source->exclusive_waiters[DIRECTION_WRITE];
    if (events & TERMINAL_EVENTS)
        store_relaxed(&source->has_terminal_event, true);
    if (events & (READ_EVENTS | TERMINAL_EVENTS))
        add_edge(source, DIRECTION_READ, ready);
    if (events & (EPOLLOUT | EPOLLHUP | EPOLLERR))
        add_edge(source, DIRECTION_WRITE, ready);
    while (wake_first_waiter(&source->shared_waiters, ready)) {
    }
    if (!has_waiters && ++source->unwaited_event_count >= MAX_UNWAITED_EVENT_COUNT)
        unregister_source(source, false);
    lock_release(&source->lock);
}

void poller_dispatch(const struct epoll_event *events, long count, struct g_list *ready) {
    for (long i = 0; i < count; i++) {
        // The second line holds what the layer above keeps with the source.
        __builtin_prefetch(events[i].data.ptr, 1);
        __builtin_prefetch((char *)events[i].data.ptr + CACHE_LINE_BYTES, 1);
    }
    for (long i = 0; i < count; i++)
        dispatch_event(events[i].data.ptr, events[i].events, ready);
}
