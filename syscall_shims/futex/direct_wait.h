// Direct waits: futex waits that the library's sem_wait and pthread_cond_wait make in place of glibc's. They
// are the only futex calls that have FORM_CALL.
//
// They omit glibc's two atomic operations that make a wait cancelable. glibc installs its handler for
// GLIBC_CANCEL_SIGNAL before it first cancels a thread, so at that moment each direct wait returns to its
// wrapper, and no new one begins. The protocol is that of kernel_mode.h.
//
// A direct wait on a condition variable is queued under the variable's address, and stores nothing in it. So
// it ends only by a signal or a broadcast that goes through the library's wrappers.
#pragma once

#include <pthread.h>

#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/signals/actions.h"

// Set once the program may call glibc's pthread_cond_signal without going through the wrapper.
extern _Atomic bool direct_waits_are_disabled;

static inline bool is_cancellation_in_use(void) {
    return unlikely(actions_get_handled_set() & SIGNAL_BIT(GLIBC_CANCEL_SIGNAL));
}

static inline bool direct_wait_is_allowed(void) {
    return !kernel_mode_is_active() && !is_cancellation_in_use() && !unlikely(direct_waits_are_disabled);
}

static inline bool is_direct_wait(const struct thread *t) {
    return context_get_form(&t->g.context) == FORM_CALL;
}

// The fifth argument of a direct FUTEX_WAIT_BITSET, which is a wait on a condition variable. The call queues
// the thread, and then unlocks the mutex without changing its user count. It returns 0, -ETIMEDOUT, or -EINTR
// with `saved_waiter` set. The wrapper must then repeat the call with asynchronous cancellation enabled, or
// abandon it.
struct condvar_wait {
    pthread_mutex_t *mutex;      // NULL when the call is repeated
    struct waiter *saved_waiter; // keeps the thread in the queue while it runs a signal handler
};

// Requires the thread's deadline to be set.
long condvar_wait_begin(struct thread *t);

// Frees `saved_waiter`. Returns false if it had been woken.
bool condvar_wait_abandon(struct waiter *saved_waiter);
