// nanosleep and clock_nanosleep.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_nanosleep, shim_clock_nanosleep;

// Call after CLOCK_REALTIME was set. Wakes each thread whose deadline is not on CLOCK_MONOTONIC, so that it
// converts the deadline again.
void sleep_recompute_deadlines(struct m *self);
