// Waiting for a file lock. A nonblocking attempt first determines whether the P must be handed off.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_flock, fcntl_wait_for_lock;
