// Allocates executable memory for trampolines, within TRAMPOLINE_MAX_DISTANCE of the code that jumps to them.
// All of it is async-signal-safe.
//
// A trampoline is reused only after dlclose, since a program may unmap its code and continue to run a copy.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// These three require patch_lock. `code` is an address in the ELF object that starts at `object_start`.

// Makes sure that there is address space for an arena near `code`. Returns false on failure.
bool arena_reserve(uintptr_t code, uintptr_t object_start);

// `size` is a multiple of TRAMPOLINE_SIZE. Returns read-only memory, or 0 on failure.
uintptr_t arena_allocate(size_t size, uintptr_t code, uintptr_t object_start);

// Applies to every page that the range touches. The pages stay executable.
bool arena_set_writable(uintptr_t start, size_t size, bool is_writable);

// Takes no lock.
bool arena_contains(uintptr_t address);

// Frees the trampolines of the instructions in a range that has been unloaded. Requires patch_lock.
void arena_free_for_code(uintptr_t start, size_t length);

// Calls `visit` for each allocated trampoline. Requires patch_lock.
void arena_visit_trampolines(void (*visit)(uintptr_t trampoline));
