// The syscall entry, through which patched sites, trapped syscalls and the libc wrappers enter goro. It saves
// the general registers in the G, switches to the M's stack and calls the dispatcher.
#pragma once

#include "syscall_shims/core/thread.h"
#include "syscall_shims/dispatch/dispatch.h"

// The running thread. NULL while goro is dormant, and if the thread shares its thread-local storage.
extern __thread struct thread *entry_current_thread __attribute__((tls_model("initial-exec")));

// Determines which registers may be live across a syscall in libc. Call after context_init and patch_start.
void entry_inspect_libc(void);

// The jump targets of trampolines; see patch/patch.h.
void syscall_entry_libc(void);
void syscall_entry_foreign(void);

// The SIGSYS handler continues here, after it has filled the frame of `g`.
void syscall_entry_trapped(struct g *g);

// Replaces libc's sa_restorer, so that rt_sigreturn does not trap.
void entry_signal_restorer(void);

// Dispatches a syscall or a private call for a wrapper. Returns -ENOSYS if `entry_current_thread` is NULL.
// The caller must have no live vector registers.
static inline long entry_make_syscall(long number, const long arg[6]);

// Whether a wrapper may make a syscall in libc's place: a filter could tell the two call sites apart.
static inline bool entry_allows_direct_calls(void) {
    return likely(entry_current_thread && !dispatch_has_filters());
}

// The fast path of sched_yield. Requires entry_allows_direct_calls.
int entry_sched_yield(void);

// These bound the entry code, including all of it that runs before the switch to the M's stack.
extern const char syscall_entry_start[], syscall_entry_end[];

static inline bool syscall_entry_contains(uintptr_t pc) {
    return pc >= (uintptr_t)syscall_entry_start && pc < (uintptr_t)syscall_entry_end;
}

#include "preload/entry/arch/x86_64/direct_call.h"
