// Makes the program's code writable for the duration of a patch. All of it is async-signal-safe.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// `get_protection` is that of struct patch_config.
void page_protection_init(int (*get_protection)(uintptr_t address));

// The rest require patch_lock, and apply to every page that the range touches.

// Whether the pages are private, readable and executable.
bool pages_are_patchable(uintptr_t start, size_t size);

// Returns 0, or a negative errno with the protection unchanged. Makes no syscall for pages that are already
// writable, and preserves protection keys.
long pages_make_writable(uintptr_t start, size_t size);

// Restores the protection that the program last gave to each page.
void pages_restore_protection(uintptr_t start, size_t size);
