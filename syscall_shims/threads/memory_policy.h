// The NUMA memory policy of a thread.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_set_mempolicy;
