// The only signal handler that goro installs in the kernel. It receives trapped syscalls, IPIs, faults and
// the program's signals.
#pragma once

#include <signal.h>

void entry_handle_signal(int signal, siginfo_t *info, void *context);

// Enables Syscall User Dispatch on the calling kernel thread, so that a syscall instruction outside this
// library raises SIGSYS. Returns 0 or a negative errno.
long entry_enable_syscall_trap(void);
