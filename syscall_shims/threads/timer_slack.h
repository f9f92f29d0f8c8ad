// Timer slack, which is kept per thread. The runtime applies it to the thread's waits and syscalls.
#pragma once

#include "syscall_shims/core/handler.h"

// These require `t->lock` unless `t` is the running thread.
uint64_t timer_slack_get(const struct thread *t);

// A `slack_ns` of 0 restores the thread's default. Returns false if allocation fails.
bool timer_slack_set(struct thread *t, uint64_t slack_ns);

syscall_handler shim_get_timer_slack, shim_set_timer_slack;
