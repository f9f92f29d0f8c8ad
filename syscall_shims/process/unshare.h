// The syscalls that give a thread its own namespaces, file system context or descriptor table.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_unshare, shim_setns;
syscall_handler shim_close_range; // unshares the descriptor table for CLOSE_RANGE_UNSHARE
