// poll and ppoll, implemented with pollset.h.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_poll;
