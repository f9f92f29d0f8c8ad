// The syscalls that change the program's memory mappings. goro tracks them to know which futexes other
// processes can access, and which pooled stacks and patched sites the program has changed.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_mmap, shim_munmap, shim_mprotect, shim_mremap, shim_madvise, shim_mlock, shim_mlockall,
    shim_shmat, shim_shmdt, shim_brk;

// Reads /proc/self/maps. Returns 0 or a negative errno.
long mappings_init(void);

// Whether any M is in a syscall that takes the write lock of the address space. Safe in a signal handler.
bool mappings_are_changing(void);
