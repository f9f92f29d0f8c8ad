// The ioctl requests that affect cached descriptor state, name a thread or use a terminal.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_ioctl;
