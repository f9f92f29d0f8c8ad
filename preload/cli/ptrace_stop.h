// Stops one M briefly with ptrace.
#pragma once

#include "runtime/runtime.h"

typedef void stopped_m_callback(const struct frame *registers, void *argument);

// Calls `callback` while the M is stopped. Returns 0, EAGAIN if the M has entered a syscall or exited, or
// another errno. The M resumes afterwards, even if the CLI is killed.
int ptrace_inspect_m(const struct m *m, stopped_m_callback *callback, void *argument);
