#include "syscall_shims/io/timeout_probe.h"

#include <fcntl.h>

#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/io/fd_call.h"

#define FIRST_DELAY_NS (10 * MILLISECOND)
// For a socket that has passed a probe but is not private, and for accepted sockets, which may be numerous.
#define LONG_DELAY_NS SECOND
#define ATTEMPT_DURATION_NS (200 * MICROSECOND)
// Each attempt takes an M, so the attempts of all threads are this far apart.
#define MIN_INTERVAL_NS (4 * MILLISECOND)

static PER_PROCESS_WRITTEN _Atomic int64_t next_probe_time;

// An entry's `probe_time` is when one of its waiters next acts. The low bit means that the time has been
// reserved for the attempt.
enum { PROBE_PASSED = 0, PROBE_RESERVED = 1 };

void timeout_probe_begin_wait(struct thread *t, struct fd_entry *entry, enum direction direction) {
    bool has_passed = entry->has_nonzero_timeout[direction];
    if (likely(has_passed && fd_entry_is_private(entry)))
        return;
    int64_t delay_ns = has_passed || entry->is_accepted ? LONG_DELAY_NS : FIRST_DELAY_NS;
    int64_t now = clock_now();
    int64_t time = load_relaxed(&entry->probe_time[direction]);
    if (time > now && poller_has_exclusive_waiters(&entry->source, direction)) {
        t->wait.io.probe_state = PROBE_FOLLOWING;
        return;
    }
    if (!(time & PROBE_RESERVED) || time < now)
        store_relaxed(&entry->probe_time[direction], (now + delay_ns) & ~PROBE_RESERVED);
    t->wait.io.probe_state = PROBE_WAITING;
}

static int64_t reserve_probe_time(int64_t now) {
    int64_t time = next_probe_time;
    while (!compare_swap(&next_probe_time, &time, MAX(time, now - 1) + MIN_INTERVAL_NS)) {
    }
    return MAX(time, now - 1) | PROBE_RESERVED;
}

// A blocked call ignores the flags and options that are set after it has begun, but a new attempt would not.
static bool has_changed_during_wait(struct thread *t, struct fd_entry *entry, enum direction direction) {
    int fd = fd_call_begin_attempt(t, -1, NULL);
    bool has_changed = SYS(fcntl, fd, F_GETFL) & O_NONBLOCK || fd_read_socket_timeout(fd, direction) ||
                       fd_is_kernel_only(entry, fd) || entry->source.is_excluded;
    fd_call_end_attempt(t, NULL);
    return has_changed;
}

// The other waiters act again later, in case this one ends without a result.
NOINLINE bool timeout_probe_is_due(struct thread *t, enum direction direction, int64_t *retry_time) {
    struct fd_call_state *call = &t->wait.io;
    _Atomic int64_t *probe_time = &call->entry->probe_time[direction];
    if (call->probe_state == PROBE_FOLLOWING) {
        call->probe_state = PROBE_WAITING;
        return false;
    }
    while (call->probe_state == PROBE_WAITING) {
        int64_t time = load_relaxed(probe_time);
        int64_t now = clock_now();
        if (now < time) {
            *retry_time = time;
            return false;
        }
        if (time == PROBE_PASSED)
            call->probe_state = PROBE_NONE;
        else if (!(time & PROBE_RESERVED))
            compare_swap(probe_time, &time, reserve_probe_time(now));
        else if (compare_swap(probe_time, &time, (now + FIRST_DELAY_NS) & ~PROBE_RESERVED))
            call->probe_state =
                has_changed_during_wait(t, call->entry, direction) ? PROBE_NONE : PROBE_RUNNING;
    }
    return timeout_probe_is_running(t);
}

int64_t timeout_probe_get_alarm_time(void) {
    return clock_now() + ATTEMPT_DURATION_NS;
}

// Only a call that has no timeout is restartable.
COLD bool timeout_probe_end_attempt(struct thread *t, enum direction direction, long result) {
    if (result == SHIM_RESTART)
        return false;
    struct fd_entry *entry = t->wait.io.entry;
    t->wait.io.probe_state = PROBE_NONE;
    if (result == SHIM_RESTARTABLE) {
        entry->has_nonzero_timeout[direction] = true;
        store_relaxed(&entry->probe_time[direction], PROBE_PASSED);
    } else if (result == -EAGAIN) { // the other waiters and later calls go to the kernel too
        fd_set_kernel_only(entry, fd_call_begin_attempt(t, -1, NULL));
        fd_call_end_attempt(t, NULL);
        fd_entry_exclude_from_poller(thread_get_m(t), entry);
    }
    return result == SHIM_RESTARTABLE;
}

void timeout_probe_inherit(struct fd_entry *prototype, const struct fd_entry *listener) {
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        prototype->has_nonzero_timeout[direction] =
            listener->socket_class == SOCKET_UNIX || // which passes on no timeout
            (listener->has_nonzero_timeout[direction] && fd_entry_is_private(listener));
}
