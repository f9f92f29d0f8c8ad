// The CPU clocks of threads.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_clock_gettime, shim_clock_getres, shim_getrusage;

// Returns the tid of the thread whose CPU time `clock` measures, or 0 for any other clock.
int cpu_clock_get_tid(const struct thread *t, clockid_t clock);

// Locks the thread that `*clock` measures to an M, so that a kernel timer can use its CPU time. Replaces
// `*clock` with that M's clock, and sets `*offset_ns` to the thread's CPU time minus the M's. Returns 0,
// -EINVAL or -EAGAIN.
long cpu_clock_lock_thread(struct thread *t, clockid_t *clock, int64_t *offset_ns);
