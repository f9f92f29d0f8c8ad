// io_uring and Linux AIO. They wait in the kernel, but their signal mask argument applies to the G.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_io_uring_setup, shim_io_uring_enter, shim_io_uring_register, shim_io_pgetevents;
