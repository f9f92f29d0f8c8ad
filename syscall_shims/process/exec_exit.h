// execve, execveat and exit_group.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_exec; // execve and execveat
syscall_handler shim_exit_group;
