// The contract of a syscall handler (a shim), and access to the syscall's number and arguments.
//
// A handler takes the calling thread, whose frame holds the number and the arguments, and returns the
// syscall's result or a shim_code. To wait, it returns thread_park(t, resume). `resume` may be called early,
// and on any M, so it must recheck its condition.
//
// If a handler sets a deadline and returns SHIM_RESTART, it may be called again with that deadline still set.
//
// Handlers run between two of the program's instructions: they call nothing in libc, and access the program's
// memory only through the user_* routines. The M may have no P.
#pragma once

#include "syscall_shims/core/thread.h"

enum shim_code {
    // A signal interrupted the syscall: restart it after an SA_RESTART handler, otherwise return -EINTR.
    SHIM_RESTARTABLE = SYS_RESTARTABLE,
    SHIM_RESTART = SYS_NOT_STARTED,    // restart the syscall, after any signal handler and any migration
    SHIM_SWITCHED = SHIM_RESTART - 1,  // the thread has been switched out
    SHIM_CONTINUE = SHIM_RESTART - 2,  // call the thread's `resume`
    SHIM_NO_RESULT = SHIM_RESTART - 3, // the handler has already updated the frame
};

static inline long *get_syscall_args(struct thread *t) {
    return frame_get_arguments(thread_get_frame(t));
}

static inline long get_syscall_number(const struct thread *t) {
    return frame_get_syscall_number(thread_get_frame(t));
}

// Whether the handler's `result` means that `resume` will be called.
static inline bool is_syscall_in_progress(long result) {
    return result == SHIM_SWITCHED || result == SHIM_CONTINUE;
}

// Returns the siginfo of a SIGSYS for the current syscall.
static inline siginfo_t make_sigsys_info(const struct thread *t, int code) {
    siginfo_t info = {.si_signo = SIGSYS, .si_code = code};
    info.si_call_addr = (void *)frame_get_pc(thread_get_frame(t));
    info.si_syscall = (int)get_syscall_number(t);
    info.si_arch = NATIVE_AUDIT_ARCH;
    return info;
}

// A copy of the arguments, for a shim to change.
struct syscall_args {
    long values[6];
};

static inline struct syscall_args copy_syscall_args(struct thread *t) {
    const long *arg = get_syscall_args(t);
    return (struct syscall_args){{arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]}};
}

static inline long sys_call_array(long number, const long arg[6]) {
    return sys_call(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}
