// Syscalls that take a tid.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_getpid, shim_gettid;
syscall_handler shim_translate_pid_arg; // the first argument is a pid, or the tid of any thread
syscall_handler shim_kcmp, shim_capget, shim_pidfd_open, shim_perf_event_open;

// If `*tid` is a virtual tid, replaces it with the result of thread_get_kernel_tid.
void tid_translate(long *tid);

// Forwards the current syscall after applying tid_translate to the argument `index`.
long forward_with_translated_tid(struct thread *t, size_t index);

// Locks the thread `*tid` (0 is the caller) to an M for `reasons`, and replaces `*tid` with the M's tid. Any
// other id is left unchanged. Returns 0 or -EAGAIN.
long tid_lock_and_translate(struct thread *t, long *tid, uint32_t reasons);

// Returns a descriptor of the program's that refers to one kernel thread, or a negative errno.
long tid_open_pidfd(struct thread *t, int kernel_tid);
