// Sorts the prctl options into those that are emulated, those that lock the thread and those that are
// forwarded.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_prctl, shim_arch_prctl;
