// Other syscalls that may change state which the kernel keeps per kernel thread, and so may lock the caller.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_personality, shim_keyring, shim_landlock_restrict_self, shim_ptrace;
