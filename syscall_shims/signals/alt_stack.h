// A thread's alternate signal stack, which goro emulates because the kernel's belongs to the M.
#pragma once

#include "syscall_shims/core/handler.h"

// SS_AUTODISARM, which glibc does not define.
#define AUTODISARM INT32_MIN

syscall_handler shim_sigaltstack;

// Returns the stack in the form that sigaltstack accepts.
stack_t alt_stack_get(const struct thread *t);

// `sp` is the thread's stack pointer. Returns 0, or the negative errno that sigaltstack would.
long alt_stack_set(struct thread *t, stack_t stack, uintptr_t sp);

// Whether a thread whose stack pointer is `sp` counts as running on `stack`.
bool alt_stack_is_active(stack_t stack, uintptr_t sp);
