#include "runtime/sched/netpoll.h"

#include <errno.h>
#include <sys/epoll.h>

#include "runtime/kthread/m_sleep.h"
#include "runtime/sched/idle.h"

enum { MAX_EVENT_COUNT = 128 };

static void release_epoll_fd(struct m *self) {
    store_release(&self->spare.uses_poller_fd, false);
}

// The caller calls release_epoll_fd afterwards, even if the result is -1.
static int acquire_epoll_fd(struct m *self) {
    for (unsigned round_count = 0;; backoff(&round_count)) {
        self->spare.uses_poller_fd = true;
        int epoll_fd = poller_get_epoll_fd();
        if (likely(epoll_fd != POLLER_FD_CHANGING))
            return epoll_fd;
        release_epoll_fd(self);
    }
}

void poller_set_epoll_fd(int epoll_fd) {
    poller_begin_fd_change();
    for (struct m *m = NULL; (m = m_get_next(m));)
        for (unsigned round_count = 0; m->spare.uses_poller_fd; backoff(&round_count))
            if (m->spare.is_polling)
                m_wake(m);
    poller_end_fd_change(epoll_fd);
}

void netpoll_check(struct m *self, struct g_list *ready) {
    struct epoll_event events[MAX_EVENT_COUNT];
    int epoll_fd = acquire_epoll_fd(self);
    long count = epoll_fd < 0 ? 0 : SYS(epoll_wait, epoll_fd, events, MAX_EVENT_COUNT, 0);
    release_epoll_fd(self);
    poller_dispatch(events, count, ready);
}

static bool has_preemptible_g(const struct group *group) {
    for (uint32_t i = 0; i < group_get_p_count(group); i++)
        if (load_relaxed(&group->ps[i]->runs_long_g))
            return true;
    return group_is_preempted_queue_ready(group);
}

// An event is worth a wake-up only if its G can run at once: on an idle P, or by preempting a G with long
// turns.
static bool needs_polling_m(const struct group *group, uint32_t other_count) {
    int32_t idle_count = group->idle.p_count;
    return poller_get_source_count() &&
           !(load_relaxed(&group->is_poller_watched) && idle_get_running_p_count(group)) &&
           other_count < MAX_POLLING_M_COUNT &&
           ((int32_t)other_count < idle_count || (!other_count && has_preemptible_g(group)));
}

bool netpoll_try_join(struct m *self) {
    struct group *group = self->group;
    if (load_relaxed(&self->spare.is_polling))
        return true;
    for (uint32_t count = group->polling_m_count; needs_polling_m(group, count);) {
        if (compare_swap(&group->polling_m_count, &count, count + 1)) {
            store_relaxed(&self->spare.is_polling, true);
            return true;
        }
    }
    return false;
}

void netpoll_leave(struct m *self) {
    if (!load_relaxed(&self->spare.is_polling))
        return;
    store_relaxed(&self->spare.is_polling, false);
    self->group->polling_m_count--;
}

void netpoll_wait(struct m *self, int64_t deadline, struct g_list *ready) {
    struct epoll_event events[MAX_EVENT_COUNT];
    int epoll_fd = acquire_epoll_fd(self);
    long count = epoll_fd < 0 ? 0 : m_sleep_in_epoll(self, deadline, epoll_fd, events, MAX_EVENT_COUNT);
    release_epoll_fd(self);
    if (count == -EBADF || count == -EINVAL)
        fatal("epoll_pwait2(fd=%d) failed with %s: the internal epoll descriptor was closed", epoll_fd,
              get_errno_name(count).text);
    if (epoll_fd < 0)
        m_sleep(self, MIN(deadline, clock_now() + SCAN_INTERVAL_NS));
    poller_dispatch(events, count, ready);
}
