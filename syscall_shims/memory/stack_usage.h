// Bounds the stack memory that an exiting thread has touched, usually without a syscall.
//
// Touching a page causes a page fault. Exiting threads sample the process's fault count at a limited rate,
// and count each large increase as a burst. A thread during whose lifetime there was no burst has touched few
// pages.
#pragma once

#include "syscall_shims/core/thread.h"

// Call when `t` is created.
void stack_usage_init(struct thread *t);

// For the running thread. May return false for a thread that has used little.
bool stack_usage_is_small(const struct thread *t);
