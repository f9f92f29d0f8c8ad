// The program's shared mappings, in which other processes can wait on futexes.
//
// No lock is held during the syscall that changes a mapping. A new mapping is added afterwards, before the
// program learns its address. A range that a syscall may unmap is first marked with the calling thread,
// because the kernel may reuse its addresses before that thread continues. A query of a marked range waits.
//
// A private mapping that is recorded as shared is only slower, so a range stays if there is no memory to
// remove it.
#pragma once

#include "syscall_shims/core/thread.h"

bool shared_ranges_contains(uintptr_t address);

// Includes marked ranges, and does not wait.
bool shared_ranges_overlaps(uintptr_t start, size_t length);

// Returns the distance from `start` to the end of the range that contains it, or 0.
size_t shared_ranges_get_length(uintptr_t start);

// Returns false if there is no memory.
bool shared_ranges_add(uintptr_t start, size_t length);

// Call before and after a syscall of `t` that may unmap the range. Add any new mapping in between.
void shared_ranges_begin_unmap(struct thread *t, uintptr_t start, size_t length);
void shared_ranges_end_unmap(struct thread *t, uintptr_t start, size_t length, bool has_succeeded);
