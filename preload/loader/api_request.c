#include "preload/loader/api_request.h"

#include <string.h>

#include "preload/entry/syscall_entry.h"
#include "preload/inspect/counters.h"
#include "preload/loader/activation.h"
#include "preload/loader/real_functions.h"
#include "syscall_shims/core/hooks.h"
#include "syscall_shims/dispatch/private_calls.h"

static __thread uint64_t lock_depth __attribute__((tls_model("initial-exec")));

static _Atomic int requested_p_count = -1, requested_max_m_count = -1;

// The TLS slot is NULL in a thread that shares its TLS with a CLONE_VM child. The syscall then traps in the
// thread, and fails with ENOSYS in the child.
static int make_private_call(enum private_call number, int argument) {
    if (likely(entry_current_thread))
        return (int)entry_make_syscall(number, (const long[6]){argument});
    int saved_errno = errno;
    int result = (int)REAL(syscall)(number, (long)argument);
    if (result < 0)
        result = -errno;
    errno = saved_errno;
    return result;
}

static int set_and_record(enum private_call number, int value, _Atomic int *recorded_value) {
    int result = make_private_call(number, value);
    if (result >= 0)
        *recorded_value = value;
    return result;
}

void api_reapply_requests(void) {
    if (requested_p_count >= 0)
        make_private_call(PRIVATE_CALL_SET_PROCS, requested_p_count);
    if (requested_max_m_count >= 0)
        make_private_call(PRIVATE_CALL_SET_MAX_THREADS, requested_max_m_count);
    if (lock_depth)
        make_private_call(PRIVATE_CALL_LOCK_THREAD, 0);
}

static int lock_thread(void) {
    int error = lock_depth ? 0 : make_private_call(PRIVATE_CALL_LOCK_THREAD, 0);
    lock_depth += !error;
    return error;
}

static int unlock_thread(void) {
    return lock_depth && !--lock_depth ? make_private_call(PRIVATE_CALL_UNLOCK_THREAD, 0) : 0;
}

// `size` may be that of an older or a newer struct goro_counters.
static int read_counters(void *buffer, int size) {
    struct goro_counters counters = counters_collect();
    if (!buffer || size < (int)sizeof counters.size)
        return -EINVAL;
    counters.size = MIN((size_t)size, sizeof counters);
    counters.procs = (uint64_t)make_private_call(PRIVATE_CALL_GET_PROCS, 0);
    memcpy(buffer, &counters, counters.size);
    return 0;
}

// Every request needs a running scheduler, so it activates goro.
EXPORT int goro_request(int request, int number, void *buffer) {
    if (!entry_current_thread && ensure_activated())
        return -EAGAIN;
    if (!entry_current_thread && (!shims_are_running || make_private_call(PRIVATE_CALL_GET_PROCS, 0) < 0))
        return -ENOSYS;
    switch (request) {
    case GORO_REQUEST_GET_PROCS:
        return make_private_call(PRIVATE_CALL_GET_PROCS, 0);
    case GORO_REQUEST_SET_PROCS:
        return set_and_record(PRIVATE_CALL_SET_PROCS, number, &requested_p_count);
    case GORO_REQUEST_SET_MAX_THREADS:
        return set_and_record(PRIVATE_CALL_SET_MAX_THREADS, number, &requested_max_m_count);
    case GORO_REQUEST_LOCK_THREAD:
        return lock_thread();
    case GORO_REQUEST_UNLOCK_THREAD:
        return unlock_thread();
    case GORO_REQUEST_READ_COUNTERS:
        return read_counters(buffer, number);
    default:
        return -EOPNOTSUPP;
    }
}
