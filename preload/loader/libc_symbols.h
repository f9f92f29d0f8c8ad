// Reads and changes libc's dynamic symbol table, without the dynamic loader's functions.
#pragma once

#include <stdbool.h>

// Returns the address of any version of the function `name`, or NULL.
void *libc_symbols_find(const char *name);

// Makes later look-ups of `name` in libc give `replacement` instead of `original`. Does nothing if libc does
// not define the name at that address, or if its table cannot be made writable.
void libc_symbols_redirect(const char *name, const void *original, const void *replacement);

// Whether `function` is in libc's code.
bool libc_symbols_contains(const void *function);
