// sendfile, splice, tee and vmsplice. They block in the kernel, and may raise SIGPIPE after a
// partial transfer.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_splice;
