// The syscalls that access a thread's signal mask and its pending set.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_rt_sigprocmask, shim_rt_sigpending;
