// The syscalls that wait for a child process.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_wait_child; // wait4 and waitid
