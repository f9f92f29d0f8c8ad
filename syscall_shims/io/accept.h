// accept, accept4 and recvmmsg, which have no usable nonblocking flag. Each is made once poll reports the
// socket readable. If another process consumes the event first, the syscall blocks in the kernel, with
// hand-off.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_accept; // also accept4
syscall_handler shim_recvmmsg;
