// connect, which blocks in the kernel.
#pragma once

#include "syscall_shims/core/thread.h"

syscall_handler shim_connect;
