// The program's private, readable and executable memory, with the protection that the program last gave it.
// The patcher changes no page outside these ranges, and restores the protection that is recorded here.
//
// A syscall that changes a range and the update of its record are one critical section of the patcher's lock,
// so the record is exact while a site is being patched. A range whose protection is uncertain is left out.
#pragma once

#include "runtime/runtime.h"

// Returns the PROT_* bits of the page at `address`, or PROT_NONE if it is not recorded. Async-signal-safe for
// a caller that holds the patcher's lock.
int code_ranges_get_protection(uintptr_t address);

// Whether giving `protection` to the range would change the record. Takes no lock.
bool code_ranges_is_affected(uintptr_t start, size_t length, int protection);

// Returns the protection of the range if it has one throughout, and otherwise PROT_NONE.
int code_ranges_get_uniform_protection(uintptr_t start, size_t length);

// Records `protection` for the range. Pass PROT_NONE for memory that is unmapped, shared or uncertain. The
// caller holds the patcher's lock, or is the only thread.
void code_ranges_record(uintptr_t start, size_t length, int protection);
