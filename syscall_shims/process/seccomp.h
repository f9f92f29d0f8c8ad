// The syscalls that install a seccomp filter.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_seccomp; // also prctl(PR_SET_SECCOMP)
