// Waiting for any of several descriptors: the part that poll, select and epoll_wait share.
//
// Readiness is always decided by the program's own syscall with a zero timeout. The poller only determines
// when to repeat that.
#pragma once

#include "syscall_shims/core/handler.h"

enum { POLLSET_MAX_FDS = 128 };

struct pollset_interest {
    int fd;
    unsigned directions; // bit `direction` for each enum direction
};

struct pollset_ops {
    // Makes the syscall through pollset_forward, with `timeout` from 0 to NO_DEADLINE.
    long (*check_readiness)(struct thread *t, int64_t timeout);

    // Returns the number of descriptors stored in `interests`, or -1 if the call must wait in the kernel.
    int (*list_interests)(struct thread *t, struct pollset_interest interests[POLLSET_MAX_FDS]);

    // Optional. Returns true if it has completed a call with a nonzero timeout, without the poller.
    bool (*try_without_poller)(struct thread *t, long *result);

    syscall_handler *resume; // calls pollset_resume
    bool is_epoll;           // the call holds its one file open, and consumes the events that it reports
};

// `timeout` is a duration or NO_DEADLINE. Both return the call's result, SHIM_SWITCHED or SHIM_CONTINUE.
long pollset_begin(struct thread *t, const struct pollset_ops *ops, int64_t timeout);
long pollset_resume(struct thread *t, const struct pollset_ops *ops);

// For `try_without_poller`: these make the call with a zero timeout, and until the thread's deadline. The
// second returns like pollset_begin.
long pollset_check_now(struct thread *t, const struct pollset_ops *ops);
long pollset_wait_in_kernel(struct thread *t, const struct pollset_ops *ops);

// For `check_readiness`. Returns SHIM_CONTINUE if the syscall must be repeated.
long pollset_forward(struct thread *t, int64_t timeout, long number, const long arg[6]);

// Whether the call has already passed the kernel's argument checks, and waited.
static inline bool pollset_has_waited(const struct thread *t) {
    return t->resume;
}

// Unless `result` says that the call is in progress, restores the signal mask and stores the remaining time,
// with a fraction in units of `unit_ns`, at a nonzero `timeout_address`. Returns `result`.
long pollset_complete(struct thread *t, long result, long timeout_address, long unit_ns);

// Converts a timeout in milliseconds, where a negative value means none.
static inline int64_t pollset_convert_timeout_ms(long argument) {
    return (int)argument < 0 ? NO_DEADLINE : (int)argument * MILLISECOND;
}

// Stores `timeout` in `spec`, and returns the syscall argument for it.
static inline long pollset_make_timeout_argument(int64_t timeout, struct timespec *spec) {
    *spec = time_to_spec(timeout);
    return timeout == NO_DEADLINE ? 0 : (long)spec;
}
