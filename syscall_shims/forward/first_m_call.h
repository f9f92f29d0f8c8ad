// Forwards a syscall to the process's initial kernel thread.
#pragma once

#include "syscall_shims/core/thread.h"

// Makes a syscall on the first M, for state that the kernel keeps with the first thread.
long forward_on_first_m(struct thread *t, long number, const long arg[6]);
