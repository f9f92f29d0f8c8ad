// Handles the SIGSYS that Syscall User Dispatch raises for a syscall instruction outside this library.
#pragma once

#include "runtime/runtime.h"

// `is_in_goro` says whether the instruction ran on behalf of goro. May return by a jump.
void syscall_trap_handle(struct m *m, const siginfo_t *info, ucontext_t *context, bool is_in_goro);

// Call at the start of any other signal. Ends a syscall that syscall_trap_handle has left to the kernel.
// Returns true if the signal only reports that end, so that the handler must return at once.
bool syscall_trap_end_passthrough(struct m *m, const siginfo_t *info, ucontext_t *context);

// Call for an IPI that interrupts the program's code. A tracer that attaches just as a site traps may take
// the SIGSYS for its own stop and discard it, as gperftools does. Its SIGSTOP stays pending, and for the
// first M that makes sysmon send an IPI, which arrives right after the skipped instruction. This repeats it.
void syscall_trap_repeat_if_suppressed(const struct g *g, greg_t *registers);
