// Handles the program's signals. These functions run in goro's signal handler.
#pragma once

#include "syscall_shims/core/thread.h"

// Handles a fault of the running thread. Returns false if it is fatal: the signal handler must then return,
// so that the process terminates in the faulting context.
bool signal_entry_handle_fault(struct thread *t, const siginfo_t *info, const ucontext_t *context);

// Any other signal, on any M.
void signal_entry_handle_async(struct m *m, const siginfo_t *info, ucontext_t *context);
