#include "preload/loader/condvar.h"

#include <linux/futex.h>

#include "preload/entry/syscall_entry.h"
#include "preload/loader/libc_symbols.h"
#include "preload/loader/real_functions.h"
#include "syscall_shims/core/hooks.h"
#include "syscall_shims/dispatch/private_calls.h"
#include "syscall_shims/futex/direct_wait.h"

// A bit of pthread_mutex_t's `__kind`, which pthread_mutexattr_settype sets.
enum { MUTEX_NO_ELISION = 512 };

// The bits that pthread_cond_init sets, in a word whose offset depends on glibc's version.
enum { CONDVAR_SHARED = 1, CONDVAR_MONOTONIC = 2 };
typedef uint32_t __attribute__((may_alias)) condvar_word;
static _Atomic uint8_t flags_index; // 0 until it is known

static uint8_t find_flags_index(void) {
    pthread_condattr_t attributes;
    pthread_cond_t cond;
    pthread_condattr_init(&attributes);
    pthread_condattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&cond, &attributes);
    uint8_t index = sizeof cond / sizeof(condvar_word) - 1;
    while (index && ((const condvar_word *)&cond)[index] != (CONDVAR_SHARED | CONDVAR_MONOTONIC))
        index--;
    return index;
}

// Another library's wrapper that follows goro's must see every call.
static COLD void inspect_libc(void) {
    const void *const functions[] = {REAL(pthread_cond_wait),      REAL(pthread_cond_timedwait),
                                     REAL(pthread_cond_clockwait), REAL(pthread_cond_signal),
                                     REAL(pthread_cond_broadcast), REAL(pthread_mutex_lock)};
    uint8_t index = find_flags_index();
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
        if (!libc_symbols_contains(functions[i]))
            index = 0;
    if (!index)
        condvar_disable();
    else
        flags_index = index;
}

// Whether unlocking the mutex is only a matter of clearing its lock word, owner and count.
static bool is_held_once(const pthread_mutex_t *mutex, int tid) {
    return (unsigned)(mutex->__data.__kind & ~MUTEX_NO_ELISION) <= PTHREAD_MUTEX_ADAPTIVE_NP &&
           mutex->__data.__owner == tid && mutex->__data.__count <= 1;
}

// As in glibc, the waiter has remained one of the mutex's users, so that destroying it fails.
static void relock_mutex(pthread_mutex_t *mutex, int tid) {
    uint32_t unlocked = 0;
    if (likely(compare_swap((_Atomic uint32_t *)&mutex->__data.__lock, &unlocked, 1))) {
        mutex->__data.__owner = tid;
        mutex->__data.__count = (mutex->__data.__kind & ~MUTEX_NO_ELISION) == PTHREAD_MUTEX_RECURSIVE;
    } else {
        real_functions.pthread_mutex_lock(mutex);
        mutex->__data.__nusers--;
    }
}

struct waiter_frame {
    struct condvar_wait wait;
    pthread_cond_t *cond;
    pthread_mutex_t *mutex;
    int tid;
};

// A thread that is canceled, or that jumps out of a signal handler, must not consume a wake-up.
static COLD void abandon_wait(void *argument) {
    const struct waiter_frame *frame = argument;
    if (frame->mutex->__data.__owner == frame->tid)
        return;
    if (!frame->wait.saved_waiter || !entry_make_syscall(PRIVATE_CALL_ABANDON_CONDVAR_WAIT,
                                                         (const long[6]){(long)frame->wait.saved_waiter}))
        condvar_wake(frame->cond, 1);
    relock_mutex(frame->mutex, frame->tid);
}

static inline long call_wait(struct waiter_frame *frame, int operation, const struct timespec *abstime) {
    return entry_make_syscall(__NR_futex, (const long[6]){(long)frame->cond, operation, 0, (long)abstime,
                                                          (long)&frame->wait, FUTEX_BITSET_MATCH_ANY});
}

static COLD long wait_cancelably(struct waiter_frame *frame, int operation, const struct timespec *abstime) {
    int previous_type;
    long result;
    frame->wait.mutex = NULL;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &previous_type); // NOLINT(*-pos47-c, *-asynchronous)
    do
        result = call_wait(frame, operation, abstime);
    while (result == -EINTR);
    pthread_setcanceltype(previous_type, NULL);
    return result;
}

__attribute__((always_inline)) inline int condvar_wait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                                       clockid_t clock_id, const struct timespec *abstime) {
    if (unlikely(!entry_allows_direct_calls() || !direct_wait_is_allowed()))
        return CONDVAR_DECLINED;
    if (unlikely(!load_relaxed(&flags_index)))
        inspect_libc();
    uint8_t index = load_relaxed(&flags_index);
    uint32_t flags = __atomic_load_n((const condvar_word *)cond + index, __ATOMIC_RELAXED);
    if (clock_id == CONDVAR_OWN_CLOCK)
        clock_id = flags & CONDVAR_MONOTONIC ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    struct waiter_frame frame = {{mutex}, cond, mutex, entry_current_thread->tid};
    if (unlikely(!index || flags & CONDVAR_SHARED || !is_held_once(mutex, frame.tid) ||
                 (abstime && (abstime->tv_sec < 0 || (unsigned long)abstime->tv_nsec >= SECOND))))
        return CONDVAR_DECLINED;

    // The program may change `*abstime` once the mutex is unlocked.
    const struct timespec deadline = abstime ? *abstime : (struct timespec){0};
    int operation =
        FUTEX_WAIT_BITSET_PRIVATE | (abstime && clock_id == CLOCK_REALTIME ? FUTEX_CLOCK_REALTIME : 0);
    struct _pthread_cleanup_buffer cleanup;
    _pthread_cleanup_push(&cleanup, abandon_wait, &frame);
    long result = call_wait(&frame, operation, abstime ? &deadline : NULL);
    if (unlikely(result == -EINTR))
        result = wait_cancelably(&frame, operation, abstime ? &deadline : NULL);
    _pthread_cleanup_pop(&cleanup, false);
    if (likely(mutex->__data.__owner != frame.tid)) // a filter may have rejected the call
        relock_mutex(mutex, frame.tid);
    return result == -ETIMEDOUT ? ETIMEDOUT : 0;
}

// A vfork child, or a thread whose syscalls must trap, gets there through the wrapper of syscall().
static COLD bool wake_through_libc(const void *cond, int max_count) {
    int saved_errno = errno;
    long woken_count = syscall(__NR_futex, cond, FUTEX_WAKE_PRIVATE, max_count, NULL, NULL, 0);
    errno = saved_errno;
    return woken_count > 0;
}

// A waiter is queued before its mutex is unlocked, so no fence is needed to see it.
bool condvar_wake(const void *cond, int max_count) {
    if (!shims_are_running || !waitq_may_have_waiter((uintptr_t)cond))
        return false;
    if (unlikely(!entry_allows_direct_calls()))
        return wake_through_libc(cond, max_count);
    return entry_make_syscall(__NR_futex, (const long[6]){(long)cond, FUTEX_WAKE_PRIVATE, max_count}) > 0;
}

COLD void condvar_disable(void) {
    if (!atomic_exchange(&direct_waits_are_disabled, true))
        entry_make_syscall(PRIVATE_CALL_UNPARK_FUTEX_WAITERS, (const long[6]){0});
}
