// select and pselect6, implemented with pollset.h.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_select;
