// Decodes clone, clone3, fork and vfork, and creates either a thread or a process.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_clone;
