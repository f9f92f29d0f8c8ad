// Wrappers for mutexes and condition variables.
//
// In a robust or priority-inheritance mutex in shared memory, glibc stores the owner's tid without a syscall,
// and the kernel interprets it as a kernel tid. During a call, the thread's control block therefore holds the
// tid of its locked M. Other locks need only a tid that is unique among processes, which a virtual tid is.
#include "preload/loader/wrap_locks.h"

#include "preload/entry/syscall_entry.h"
#include "preload/loader/condvar.h"
#include "preload/loader/libc_symbols.h"
#include "preload/loader/real_functions.h"
#include "syscall_shims/dispatch/private_calls.h"
#include "syscall_shims/memory/shared_ranges.h"

// Bits of pthread_mutex_t's `__kind`.
enum { MUTEX_ROBUST = 16, MUTEX_PRIO_INHERIT = 32, MUTEX_SHARED = 128 };

static void restore_tid(void *tid) {
    if (entry_current_thread && tid)
        *entry_current_thread->clear_tid = (uint32_t)(uintptr_t)tid;
}

// Returns the tid for restore_tid, or NULL if the tid was not replaced.
static void *substitute_kernel_tid(const void *lock) {
    struct thread *t = entry_current_thread;
    if (!t || t == threads.main || !t->clear_tid || !shared_ranges_contains((uintptr_t)lock))
        return NULL;
    if (!t->uses_shared_mutexes && entry_make_syscall(PRIVATE_CALL_USE_SHARED_MUTEXES, (const long[6]){0}))
        return NULL;
    uint32_t virtual_tid = *t->clear_tid;
    *t->clear_tid = (uint32_t)m_get_tid(t->g.locked_m);
    return (void *)(uintptr_t)virtual_tid;
}

static bool needs_kernel_tid(const pthread_mutex_t *mutex) {
    return unlikely(mutex->__data.__kind & MUTEX_SHARED) &&
           mutex->__data.__kind & (MUTEX_ROBUST | MUTEX_PRIO_INHERIT);
}

// clang-format off
#define FOR_EACH_MUTEX_FUNCTION(X) \
    X(pthread_mutex_lock, (pthread_mutex_t *mutex), mutex) \
    X(pthread_mutex_trylock, (pthread_mutex_t *mutex), mutex) \
    X(pthread_mutex_unlock, (pthread_mutex_t *mutex), mutex) \
    X(pthread_mutex_timedlock, (pthread_mutex_t *mutex, const struct timespec *abstime), mutex, abstime) \
    X(pthread_mutex_clocklock, (pthread_mutex_t *mutex, clockid_t clockid, const struct timespec *abstime), \
      mutex, clockid, abstime)
#define FOR_EACH_WAIT_FUNCTION(X) \
    X(pthread_cond_wait, (pthread_cond_t *cond, pthread_mutex_t *mutex), cond, mutex) \
    X(pthread_cond_timedwait, (pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *abstime), \
      cond, mutex, abstime) \
    X(pthread_cond_clockwait, \
      (pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock_id, const struct timespec *abstime), \
      cond, mutex, clock_id, abstime)
// clang-format on

#define DEFINE_LIBC_CALL(name, parameters, ...) \
    static COLD int name##_slow_path parameters { \
        struct _pthread_cleanup_buffer cleanup; \
        _pthread_cleanup_push(&cleanup, restore_tid, \
                              needs_kernel_tid(mutex) ? substitute_kernel_tid(mutex) : NULL); \
        int result = REAL(name)(__VA_ARGS__); \
        _pthread_cleanup_pop(&cleanup, true); \
        return result; \
    } \
    static int name##_in_libc parameters { \
        __typeof__(name) *function = real_functions.name; \
        return unlikely(needs_kernel_tid(mutex) || !function) ? name##_slow_path(__VA_ARGS__) \
                                                              : function(__VA_ARGS__); \
    }
FOR_EACH_MUTEX_FUNCTION(DEFINE_LIBC_CALL)
FOR_EACH_WAIT_FUNCTION(DEFINE_LIBC_CALL)

#define DEFINE_MUTEX_WRAPPER(name, parameters, ...) \
    static int name##_wrapper parameters { \
        return name##_in_libc(__VA_ARGS__); \
    }
FOR_EACH_MUTEX_FUNCTION(DEFINE_MUTEX_WRAPPER)

static int pthread_cond_wait_wrapper(pthread_cond_t *cond, pthread_mutex_t *mutex) {
    int result = condvar_wait(cond, mutex, CONDVAR_OWN_CLOCK, NULL);
    return likely(result != CONDVAR_DECLINED) ? result : pthread_cond_wait_in_libc(cond, mutex);
}

static int pthread_cond_timedwait_wrapper(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                          const struct timespec *abstime) {
    int result = condvar_wait(cond, mutex, CONDVAR_OWN_CLOCK, abstime);
    return likely(result != CONDVAR_DECLINED) ? result : pthread_cond_timedwait_in_libc(cond, mutex, abstime);
}

static int pthread_cond_clockwait_wrapper(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock_id,
                                          const struct timespec *abstime) {
    bool is_valid_clock = clock_id == CLOCK_REALTIME || clock_id == CLOCK_MONOTONIC;
    int result = is_valid_clock ? condvar_wait(cond, mutex, clock_id, abstime) : CONDVAR_DECLINED;
    return likely(result != CONDVAR_DECLINED)
               ? result
               : pthread_cond_clockwait_in_libc(cond, mutex, clock_id, abstime);
}

static int pthread_cond_signal_wrapper(pthread_cond_t *cond) {
    return condvar_wake(cond, 1) ? 0 : REAL(pthread_cond_signal)(cond);
}

// A woken thread may destroy `cond`, so glibc accesses it first.
static int pthread_cond_broadcast_wrapper(pthread_cond_t *cond) {
    int result = REAL(pthread_cond_broadcast)(cond);
    condvar_wake(cond, INT32_MAX);
    return result;
}

static int cnd_signal_wrapper(cnd_t *cond) {
    return pthread_cond_signal_wrapper((pthread_cond_t *)cond) ? thrd_error : thrd_success;
}

static int cnd_broadcast_wrapper(cnd_t *cond) {
    return pthread_cond_broadcast_wrapper((pthread_cond_t *)cond) ? thrd_error : thrd_success;
}

// clang-format off
#define FOR_EACH_WRAPPER(X) \
    FOR_EACH_MUTEX_FUNCTION(X) FOR_EACH_WAIT_FUNCTION(X) \
    X(pthread_cond_signal, (pthread_cond_t *cond)) X(pthread_cond_broadcast, (pthread_cond_t *cond)) \
    X(cnd_signal, (cnd_t *cond)) X(cnd_broadcast, (cnd_t *cond))
// clang-format on

// The exported name is an alias, because its own address could resolve to another library's wrapper.
#define EXPORT_WRAPPER(name, parameters, ...) \
    EXPORT int name parameters __attribute__((alias(#name "_wrapper")));
FOR_EACH_WRAPPER(EXPORT_WRAPPER)

// Only one thread changes the table, because it restores the page's protection afterwards.
void redirect_mutex_functions(void) {
    static _Atomic bool is_redirected;
    if (atomic_exchange(&is_redirected, true))
        return;
#define REDIRECT(function, ...) \
    libc_symbols_redirect(#function, (void *)REAL(function), (void *)function##_wrapper);
    FOR_EACH_WRAPPER(REDIRECT)
}

bool is_mutex_function(const char *name) {
#define OR_MATCHES(function, ...) || string_equals(name, #function)
    return false FOR_EACH_WRAPPER(OR_MATCHES);
}
