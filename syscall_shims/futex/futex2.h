// futex_waitv, and the syscalls of Linux 6.7 that share its flags.
#pragma once

#include "syscall_shims/core/handler.h"

// Newer than the oldest supported kernel headers.
enum { FUTEX2_WAKE_SYSCALL = 454, FUTEX2_WAIT_SYSCALL, FUTEX2_REQUEUE_SYSCALL };

syscall_handler shim_futex_waitv, shim_futex2_wake, shim_futex2_wait, shim_futex2_requeue;
