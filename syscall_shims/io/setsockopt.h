// The allow-list of socket options. Any other option makes the socket's blocking calls wait in the kernel.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_setsockopt;
