// The read, write, send and receive syscalls.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_read_write;
