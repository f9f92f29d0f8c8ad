// Access to another process's memory, which requires ptrace permission.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// `tid` is any live kernel thread of the process.
void remote_open(int tid);

// Makes all reads use `read` instead of a process.
void remote_set_source(bool (*read)(void *destination, const void *source, size_t size));

// Reads through a page cache. If `source` is unreadable, zeroes `destination` and returns false.
bool remote_read(void *destination, const void *source, size_t size);

void remote_invalidate_cache(void);

// These bypass the cache, and set errno on failure. A failed read also zeroes `destination`.
bool remote_read_uncached(void *destination, const void *source, size_t size);
bool remote_write(const void *destination, const void *source, size_t size);
