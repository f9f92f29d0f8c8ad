// Affinity, policy, nice and I/O priority. The kernel keeps them per kernel thread, so a thread is locked
// while its values differ from those of the shared Ms.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_get_scheduling, shim_set_scheduling, shim_sched_yield;
