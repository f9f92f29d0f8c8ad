// The fcntl commands that affect cached descriptor state, name a thread or wait for a lock.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_fcntl;
