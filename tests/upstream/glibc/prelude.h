// Included with -include in every glibc test: the definitions that they need from glibc's private headers.
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <limits.h>
#include <stdbool.h>

#define TIMEOUTFACTOR 1
#define IS_IN(module) 0
#define TEST_COMPAT(library, since, until) 0
#define __set_errno(value) (errno = (value))
#define attribute_hidden __attribute__((visibility("hidden")))
#define libc_hidden_proto(...)

// stackinfo.h, pthreaddef.h, pthreadP.h and internal-signals.h, for x86-64.
#define _STACK_GROWS_DOWN 1
#define _STACK_GROWS_UP 0
#define DEFAULT_STACK_PERMS (PF_R | PF_W)
#define TCB_ALIGNMENT 64
#define SIGCANCEL __SIGRTMIN
#define SIGSETXID (__SIGRTMIN + 1)
#define is_internal_signal(sig) ((sig) == SIGCANCEL || (sig) == SIGSETXID)
#define PTHREAD_RWLOCK_READER_SHIFT 3
#define PTHREAD_RWLOCK_READER_OVERFLOW (1U << 31)

// atomic.h
#define __HAVE_64B_ATOMICS 1
#define atomic_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define atomic_load_relaxed(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define atomic_store_relaxed(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)
#define atomic_fetch_add_relaxed(pointer, value) __atomic_fetch_add(pointer, value, __ATOMIC_RELAXED)
