// The epoll syscalls. The waits are implemented with pollset.h, which nests the instance in goro's poller.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_epoll_wait; // also epoll_pwait and epoll_pwait2
syscall_handler shim_epoll_ctl;
