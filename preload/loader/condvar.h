// Condition variables that wait in goro's queues; see syscall_shims/futex/direct_wait.h.
//
// glibc still serves the waits that these functions decline, so a variable may have waiters of both kinds.
#pragma once

#include <pthread.h>
#include <stdbool.h>

enum { CONDVAR_DECLINED = -1, CONDVAR_OWN_CLOCK = -1 };

// Implements pthread_cond_clockwait, or returns CONDVAR_DECLINED with nothing changed. `abstime` may be NULL,
// and `clock_id` may be CONDVAR_OWN_CLOCK.
int condvar_wait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock_id,
                 const struct timespec *abstime);

// Wakes up to `max_count` of the waiters that condvar_wait has queued, and returns whether there was one.
// Does not access `cond`.
bool condvar_wake(const void *cond, int max_count);

// Makes condvar_wait decline from now on, and wakes its waiters spuriously.
void condvar_disable(void);
