// The syscalls that wait for a signal.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_pause, shim_rt_sigsuspend, shim_rt_sigtimedwait;
