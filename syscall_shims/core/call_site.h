// Distinguishes libc's own syscalls from those that the program makes through syscall().
#pragma once

#include "syscall_shims/core/thread.h"

// `address` is that of libc's syscall().
void call_site_init(uintptr_t address);

// Whether libc makes the call in progress for its own purposes, and not for a caller of syscall().
bool call_site_is_libc(const struct thread *t);
