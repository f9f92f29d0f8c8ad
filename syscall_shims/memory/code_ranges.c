#include "syscall_shims/memory/code_ranges.h"

#include <sys/mman.h>

#include "syscall_shims/memory/ranges.h"

// Each range's value is its protection.
static PER_PROCESS struct range_set code_ranges;

static bool is_readable_code(int protection) {
    return protection & PROT_READ && protection & PROT_EXEC;
}

int code_ranges_get_protection(uintptr_t address) {
    return code_ranges_get_uniform_protection(address, 1);
}

int code_ranges_get_uniform_protection(uintptr_t start, size_t length) {
    struct range found;
    bool is_covered = ranges_find(&code_ranges, start, start + 1, &found) && length <= found.end - start;
    return is_covered ? (int)(uintptr_t)found.value : PROT_NONE;
}

bool code_ranges_is_affected(uintptr_t start, size_t length, int protection) {
    struct range found;
    return is_readable_code(protection) ||
           (length && ranges_find(&code_ranges, start, start + length, &found));
}

void code_ranges_record(uintptr_t start, size_t length, int protection) {
    uintptr_t end = align_up(start + length, PAGE_BYTES);
    // The kernel rejects such a range before it changes anything.
    if (start % PAGE_BYTES || end <= start)
        return;
    lock_acquire(&code_ranges.lock, RANK_CODE_RANGES);
    // Only splitting a range allocates. Without memory, remove all of that range.
    struct range found;
    if (!ranges_remove(&code_ranges, start, end) && ranges_find(&code_ranges, start, end, &found))
        ranges_remove(&code_ranges, found.start, found.end);
    if (is_readable_code(protection)) {
        uintptr_t value = (uintptr_t)protection & (PROT_READ | PROT_WRITE | PROT_EXEC);
        ranges_add(&code_ranges, (struct range){start, end, (void *)value});
    }
    lock_release(&code_ranges.lock);
}
