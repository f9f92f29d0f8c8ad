#include "syscall_shims/core/user_memory.h"

bool user_read_string(char *to, long from, size_t size) {
    for (size_t offset = 0; offset < size - 1;) {
        // A chunk ends at the page boundary, because the next page may be unmapped.
        uintptr_t address = (uintptr_t)from + offset;
        size_t chunk_size = MIN(MIN(size - 1 - offset, 64), PAGE_BYTES - address % PAGE_BYTES);
        if (!user_copy(to + offset, (const void *)address, chunk_size))
            return false;
        for (size_t end = offset + chunk_size; offset < end; offset++)
            if (!to[offset])
                return true;
    }
    to[size - 1] = '\0';
    return true;
}
