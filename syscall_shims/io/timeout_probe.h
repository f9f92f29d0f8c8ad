// Setting a negative SO_RCVTIMEO or SO_SNDTIMEO gives a socket a zero timeout, which getsockopt reports as no
// timeout. Only a blocking syscall tells the two apart. So if the option may have been set without goro
// seeing it, a wait that lasts makes one attempt in the kernel. That fails with EAGAIN, or else blocks, is
// interrupted by an alarm, and returns to the poller.
#pragma once

#include "syscall_shims/fd/fd_table.h"

// The values of `wait.io.probe_state`.
enum probe_state {
    PROBE_NONE,
    PROBE_FOLLOWING, // an earlier waiter has the timer, and wakes the next one if its call ends first
    PROBE_WAITING,
    PROBE_RUNNING,
};

// Call at the first wait on a socket that reports no timeout.
void timeout_probe_begin_wait(struct thread *t, struct fd_entry *entry, enum direction direction);

// Call before parking, unless the state is PROBE_NONE. Returns true if the thread must make the attempt now.
// Otherwise it may set `retry_time` to when it must call again.
bool timeout_probe_is_due(struct thread *t, enum direction direction, int64_t *retry_time);

static inline bool timeout_probe_is_running(const struct thread *t) {
    return unlikely(t->wait.io.probe_state == PROBE_RUNNING);
}

// The time at which an attempt that starts now must be interrupted.
int64_t timeout_probe_get_alarm_time(void);

// Call with the result of each attempt. Returns true if it has blocked, so that the call returns to the
// poller.
bool timeout_probe_end_attempt(struct thread *t, enum direction direction, long result);

// Sets `has_nonzero_timeout` in the `prototype` of a socket that `listener` accepts.
void timeout_probe_inherit(struct fd_entry *prototype, const struct fd_entry *listener);
