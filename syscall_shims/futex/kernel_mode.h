// The kernel-thread mode, for programs whose futex operations goro's wait queues cannot serve. It is entered
// at run time and never left. In it, futex operations go to the kernel, and a thread is locked to an M when
// it first waits on a futex. Priority-inheritance futexes stay in goro's queues; see futex_pi.h.
//
// A waiter locks its bucket and then reads `is_active`. kernel_mode_enter sets `is_active`, locks each
// waiter's bucket, and unparks it. So every waiter either sees the flag, or is unparked and then sees it, and
// moves to the kernel's queue. A waker that finds too few waiters in goro's queue reads `kernel_user_count`
// afterwards, and repeats the wake-up in the kernel.
#pragma once

#include "syscall_shims/core/handler.h"

enum kernel_mode_reason {
    KERNEL_MODE_NONE,
    KERNEL_MODE_SHARED_VM,         // a CLONE_VM child runs concurrently with its parent
    KERNEL_MODE_IO_URING_FUTEX,    // an io_uring futex operation was submitted
    KERNEL_MODE_IO_URING_OPAQUE,   // goro cannot read an io_uring's submissions before the kernel does
    KERNEL_MODE_REALTIME_PRIORITY, // threads differ in real-time priority
    KERNEL_MODE_SUPERVISED_FUTEX,  // a seccomp filter passed a futex call to a listener or a tracer
    KERNEL_MODE_REASON_COUNT,
};

struct kernel_mode {
    _Atomic bool is_active;
    _Atomic bool are_waiters_moved;
    _Atomic bool has_priorities; // KERNEL_MODE_REALTIME_PRIORITY applies, even if it was not the first reason
    // Nonzero while the kernel may queue waiters on private memory: the mode, plus each running vfork child.
    _Atomic uint32_t kernel_user_count;
    _Atomic enum kernel_mode_reason reason; // the first one
    int64_t entry_time;                     // monotonic
};
extern struct kernel_mode kernel_mode;

static inline bool kernel_mode_is_active(void) {
    return unlikely(kernel_mode.is_active);
}

// Returns once the other threads' futex waits have moved to the kernel. The caller holds no lock.
void kernel_mode_enter(struct thread *t, enum kernel_mode_reason reason);

// Returns the priority by which the kernel orders futex waiters, which is 0 unless the policy is real-time.
int kernel_mode_get_priority(int kernel_tid);

// Call after changing the scheduling attributes of the kernel thread `kernel_tid`. Enters the mode if its
// real-time priority differs from that of other threads. The caller holds no lock.
void kernel_mode_check_priority(struct thread *t, int kernel_tid);

// Locks the running thread to an M if one is available. Returns false if it must restart its call to migrate.
bool kernel_mode_lock_thread(struct thread *t);
