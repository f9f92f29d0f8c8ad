// Requests that the library's exported functions make through the syscall entry. No kernel uses these
// numbers.
#pragma once

#include "syscall_shims/core/handler.h"

enum private_call {
    PRIVATE_CALL_FIRST = 0x676f00,
    PRIVATE_CALL_USE_SHARED_MUTEXES = PRIVATE_CALL_FIRST, // see robust_enable_shared_mutexes
    PRIVATE_CALL_ABANDON_CONDVAR_WAIT,                    // see condvar_wait_abandon
    PRIVATE_CALL_UNPARK_FUTEX_WAITERS,                    // after `direct_waits_are_disabled` has been set
    // For goro.h.
    PRIVATE_CALL_GET_PROCS,
    PRIVATE_CALL_SET_PROCS,
    PRIVATE_CALL_SET_MAX_THREADS,
    PRIVATE_CALL_LOCK_THREAD,
    PRIVATE_CALL_UNLOCK_THREAD,
    PRIVATE_CALL_END,
};

static inline bool is_private_call(long number) {
    return number >= PRIVATE_CALL_FIRST && number < PRIVATE_CALL_END;
}

syscall_handler shim_private_call;
