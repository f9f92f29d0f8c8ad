// The syscalls that send a signal.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_kill, shim_tkill, shim_tgkill, shim_rt_tgsigqueueinfo, shim_pidfd_send_signal;
