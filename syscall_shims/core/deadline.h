// The deadline of the syscall in progress, and parking the thread until that deadline.
#pragma once

#include "syscall_shims/core/handler.h"

// Parks until a wake-up, a signal, the thread's deadline or the monotonic `max_time`.
long thread_park_until(struct thread *t, syscall_handler *resume, int64_t max_time);

static inline long thread_park(struct thread *t, syscall_handler *resume) {
    return thread_park_until(t, resume, NO_DEADLINE);
}

// Like SHIM_RESTART, but the call continues in `resume`, and so keeps its deadline and its progress.
long thread_migrate(struct thread *t, syscall_handler *resume);

// The deadline is NO_DEADLINE at the start of each call.
void deadline_set(struct thread *t, clockid_t clock, int64_t time);
void deadline_set_timeout(struct thread *t, int64_t duration);

// Like deadline_set_timeout, but keeps the deadline of a call that is being repeated after a migration.
void deadline_start_timeout(struct thread *t, int64_t duration);

bool deadline_has_passed(const struct thread *t);
int64_t deadline_get_remaining(const struct thread *t);

// Returns 0, -EFAULT or -EINVAL.
long user_read_timespec(long address, int64_t *time);
