// Wrappers for the libc functions that create a thread, directly or as a helper. Each activates goro.
#include <errno.h>
#include <signal.h>

#include "preload/entry/syscall_entry.h"
#include "preload/loader/activation.h"
#include "preload/loader/real_functions.h"
#include "preload/loader/wrap_threads.h"
#include "runtime/runtime.h"

// While the flag is set, the mmap shim treats glibc's mappings as thread stacks.
static void set_creating_thread(bool is_creating) {
    if (entry_current_thread)
        entry_current_thread->is_creating_thread = is_creating;
}

int create_thread(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *), void *arg) {
    int error = unlikely(!entry_current_thread) ? ensure_activated() : 0;
    if (error)
        return error;
    set_creating_thread(true);
    error = REAL(pthread_create)(thread, attr, start_routine, arg);
    set_creating_thread(false);
    return error;
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                          void *arg) {
    return create_thread(thread, attr, start_routine, arg);
}

EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg) {
    if (unlikely(!entry_current_thread) && ensure_activated())
        return thrd_error;
    set_creating_thread(true);
    int result = REAL(thrd_create)(thr, func, arg);
    set_creating_thread(false);
    return result;
}

// Returns 0, or the errno that it has set.
static int activate_or_set_errno(void) {
    int error = ensure_activated();
    if (error)
        errno = error;
    return error;
}

static bool needs_thread(const struct sigevent *event) {
    return event && event->sigev_notify == SIGEV_THREAD;
}

EXPORT int timer_create(clockid_t clock_id, struct sigevent *evp, timer_t *timerid) {
    // A kernel timer on the thread's CPU clock would measure the M and not the G.
    bool needs_activation = needs_thread(evp) || clock_id == CLOCK_THREAD_CPUTIME_ID;
    return needs_activation && activate_or_set_errno() ? -1 : REAL(timer_create)(clock_id, evp, timerid);
}

EXPORT int mq_notify(mqd_t mqdes, const struct sigevent *notification) {
    return needs_thread(notification) && activate_or_set_errno() ? -1 : REAL(mq_notify)(mqdes, notification);
}

EXPORT int getaddrinfo_a(int mode, struct gaicb *list[], int ent, struct sigevent *sig) {
    return ensure_activated() ? EAI_AGAIN : REAL(getaddrinfo_a)(mode, list, ent, sig);
}

#define WRAP_AIO(suffix) \
    EXPORT int aio_read##suffix(struct aiocb##suffix *aiocbp) { \
        return activate_or_set_errno() ? -1 : REAL(aio_read##suffix)(aiocbp); \
    } \
    EXPORT int aio_write##suffix(struct aiocb##suffix *aiocbp) { \
        return activate_or_set_errno() ? -1 : REAL(aio_write##suffix)(aiocbp); \
    } \
    EXPORT int aio_fsync##suffix(int operation, struct aiocb##suffix *aiocbp) { \
        return activate_or_set_errno() ? -1 : REAL(aio_fsync##suffix)(operation, aiocbp); \
    } \
    EXPORT int lio_listio##suffix(int mode, struct aiocb##suffix *const list[], int nent, \
                                  struct sigevent *sig) { \
        return activate_or_set_errno() ? -1 : REAL(lio_listio##suffix)(mode, list, nent, sig); \
    }
WRAP_AIO()
WRAP_AIO(64)
