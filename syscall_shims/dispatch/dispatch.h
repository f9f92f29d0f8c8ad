// Calls a syscall's handler, and runs the scheduler until a G can return to the program.
#pragma once

#include "runtime/runtime.h"
#include "syscall_shims/process/user_dispatch.h"
#include "syscall_shims/seccomp/filter_state.h"

// Whether a seccomp filter or the program's Syscall User Dispatch may apply to a syscall. Every syscall must
// then go through dispatch_syscall.
static inline bool dispatch_has_filters(void) {
    return load_relaxed(&seccomp_is_in_use) | load_relaxed(&user_dispatch_is_in_use);
}

// These run on the M's stack, and return the G that the M must resume.

// Handles the syscall in the G's frame.
struct g *dispatch_syscall(struct g *g);

// The same for sched_yield, which uses only the callee-saved registers of the frame.
struct g *dispatch_sched_yield(struct g *g);

// Delivers signals, and lets the scheduler preempt or migrate the G.
struct g *dispatch_pending_work(struct g *g);

// For an M with no G.
struct g *dispatch_next_g(struct m *m);
