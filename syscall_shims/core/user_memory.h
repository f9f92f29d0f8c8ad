// Access to the program's memory. Each routine returns false where the kernel would return EFAULT.
#pragma once

#include "runtime/runtime.h"

#define user_read(to, from) user_copy(to, (const void *)(from), sizeof *(to))
#define user_write(to, from) user_copy((void *)(to), from, sizeof *(from))

// Copies a string, truncated to `size` bytes including the terminator. Returns false on a fault.
bool user_read_string(char *to, long from, size_t size);
