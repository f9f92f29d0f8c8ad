// The syscall that reads and replaces a signal action.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_rt_sigaction;
