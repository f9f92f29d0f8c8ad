// Asks the kernel whether a thread's syscall has blocked.
#pragma once

#include "syscall_shims/core/thread.h"

// False for a thread that is parked, or whose M is running or waiting for a CPU. It waits for sysmon.
bool thread_is_blocked_in_kernel(const struct thread *t);
