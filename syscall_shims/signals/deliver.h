// Entry to a signal handler and return from it, with the kernel's semantics.
#pragma once

#include "syscall_shims/core/handler.h"

// `restorer` replaces libc's sa_restorer, whose rt_sigreturn would trap each time.
void signal_delivery_init(uintptr_t restorer);

// libc's sa_restorer, or 0 until a signal has been delivered with it.
extern _Atomic uintptr_t signal_libc_restorer;

// Pushes a signal frame for each deliverable signal of the running thread.
void signal_deliver(struct thread *t);

syscall_handler shim_rt_sigreturn;
