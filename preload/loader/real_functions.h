// The next definitions, usually libc's, of the functions that the library interposes.
#pragma once

#include <aio.h>
#include <dlfcn.h>
#include <mqueue.h>
#include <netdb.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <threads.h>
#include <unistd.h>

#include "runtime/runtime.h"

#define EXPORT __attribute__((visibility("default")))

// clang-format off
#define FOR_EACH_WRAPPED_FUNCTION(X) \
    X(pthread_create) X(thrd_create) X(timer_create) X(mq_notify) X(getaddrinfo_a) \
    X(aio_read) X(aio_write) X(aio_fsync) X(lio_listio) \
    X(aio_read64) X(aio_write64) X(aio_fsync64) X(lio_listio64) \
    X(syscall) X(prctl) X(sched_yield) X(clock_gettime) \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock) X(pthread_mutex_clocklock) \
    X(pthread_mutex_unlock) \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) \
    X(pthread_cond_signal) X(pthread_cond_broadcast) X(cnd_signal) X(cnd_broadcast) X(sem_wait) \
    X(dlvsym) X(dlmopen) X(dlopen)
// clang-format on

#define DECLARE_REAL_FUNCTION(name) __typeof__(name) *name;
struct real_functions {
    FOR_EACH_WRAPPED_FUNCTION(DECLARE_REAL_FUNCTION)
};
extern struct real_functions real_functions;
extern void *(*real_dlsym)(void *handle, const char *name);

// REAL resolves on demand, because another library's constructor may call a wrapper before goro's has run.
void resolve_real_functions(void);
#define REAL(name) \
    ((unlikely(!real_functions.name) ? resolve_real_functions() : (void)0), real_functions.name)

uintptr_t find_libc_syscall_function(void);

// glibc runs these on cancellation and longjmp. Its headers no longer declare them.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *), void *arg);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
