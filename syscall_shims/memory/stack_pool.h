// The pool of the stacks that glibc maps inside pthread_create.
//
// glibc maps a stack with PROT_NONE, makes all but its guard accessible, and caches only a few. goro serves
// those calls from batches of stacks whose guards are already installed, so that a reused stack costs no
// syscall. A stack that the program passes to a mapping call is first evicted: it becomes the ordinary
// mapping that it would be natively.
#pragma once

#include "syscall_shims/core/thread.h"

// Returns the stack's address, or 0 if the mmap must be forwarded.
long stack_pool_alloc(size_t size);

// These return false if the syscall must be forwarded.
bool stack_pool_try_mprotect(uintptr_t start, size_t length, int protection);
bool stack_pool_try_free(uintptr_t start, size_t length);

// Whether a MADV_DONTNEED of this range may be skipped: it covers the unused part of an exiting thread's own
// pooled stack, and the thread has not used much of it.
bool stack_pool_can_skip_madvise(const struct thread *t, uintptr_t start, size_t length);

// glibc requires a zeroed control block, which is the part of a stack from `tcb` up.
void stack_pool_record_tcb(uintptr_t tcb);

bool stack_pool_is_guard(uintptr_t address);

void stack_pool_evict(uintptr_t start, size_t length);

// Releases the memory of stacks that have been idle. Returns true if a later call may release more.
bool stack_pool_trim(void);

// Call before the program lists its mappings, so that stack_pool_trim unmaps none that it may go on to read.
void stack_pool_unmap_free_stacks(void);

// Unmaps every idle stack, and pools none until the next stack_pool_trim. Returns false if there were none.
bool stack_pool_release_all(void);
