// The user-visible names of syscalls, lock reasons and G states.
#pragma once

#include "preload/inspect/state_reader.h"
#include "syscall_shims/futex/kernel_mode.h"

// "read", or "syscall_999" for an unknown `number`.
struct syscall_name {
    char text[32];
};
struct syscall_name get_syscall_name(long number);

// `bit` is a bit index in enum lock_reason.
const char *get_lock_reason_name(unsigned bit);

// The syscall or function for a `number` from `struct lock_calls`. It is empty if there was no call.
struct syscall_name get_lock_call_name(long number);

const char *get_g_state_name(enum g_state state);

const char *get_kernel_mode_reason_name(enum kernel_mode_reason reason);
