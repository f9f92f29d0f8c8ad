#include "runtime/sysmon/event_sources.h"

#include <linux/close_range.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "runtime/kthread/m_sleep.h"

enum source { SOURCE_SIGNALS, SOURCE_CLOCK, SOURCE_COUNT };

// Blocked on sysmon and never taken there. Every other M catches it, so sysmon has no other use for it.
enum { PERMANENTLY_PENDING_SIGNAL = SIGTRAP };

static PER_PROCESS long epoll_fd, clock_fd;

// Returns `result`, and records it in `error` if it is the first failure.
static long check(struct runtime_error *error, const char *operation, long result) {
    if (result < 0 && !error->result)
        *error = (struct runtime_error){operation, result};
    return result;
}

static long watch_clock(void) {
    const struct itimerspec never = {.it_value.tv_sec = NO_DEADLINE / SECOND};
    return SYS(timerfd_settime, clock_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
}

static void add_source(struct runtime_error *error, long fd, enum source source) {
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.u32 = source};
    check(error, "epoll_ctl", SYS(epoll_ctl, epoll_fd, EPOLL_CTL_ADD, fd, &event));
}

bool event_sources_open(struct runtime_error *error) {
    const uint64_t signals = ~(1UL << (IPI_SIGNAL - 1));
    struct epoll_event event;
    if (check(error, "close_range", SYS(close_range, 0, UINT32_MAX, CLOSE_RANGE_UNSHARE)))
        return false;
    epoll_fd = check(error, "epoll_create1", SYS(epoll_create1, 0));
    check(error, "epoll_pwait2", SYS(epoll_pwait2, epoll_fd, &event, 1, &(struct timespec){0}, NULL));
    add_source(error, check(error, "signalfd4", SYS(signalfd4, -1, &signals, sizeof signals, 0)),
               SOURCE_SIGNALS);
    // With one signal always pending here, the signalfd has an edge for each signal sent to any other thread.
    long tid = SYS(gettid);
    SYS(tgkill, process_id, tid, PERMANENTLY_PENDING_SIGNAL);
    clock_fd = check(error, "timerfd_create", SYS(timerfd_create, CLOCK_REALTIME, TFD_NONBLOCK));
    add_source(error, clock_fd, SOURCE_CLOCK);
    check(error, "timerfd_settime", watch_clock());
    return !error->result;
}

struct sysmon_events event_sources_wait(struct m *self, int64_t deadline) {
    struct epoll_event events[SOURCE_COUNT];
    struct sysmon_events result = {0};
    long count = m_sleep_in_epoll(self, deadline, (int)epoll_fd, events, SOURCE_COUNT);
    for (long i = 0; i < count; i++)
        *(events[i].data.u32 == SOURCE_SIGNALS ? &result.was_signal_sent : &result.was_clock_set) = true;
    if (result.was_clock_set)
        watch_clock();
    return result;
}
