// Tracks changes to RLIMIT_NOFILE and RLIMIT_NPROC.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_setrlimit; // also prlimit64
