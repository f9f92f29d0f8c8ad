#include "preload/patch/page_protection.h"

#include "preload/patch/patch_lock.h"
#include "runtime/arch/arch.h"

#include <errno.h>
#include <sys/mman.h>

static int (*get_program_protection)(uintptr_t address);

void page_protection_init(int (*get_protection)(uintptr_t address)) {
    get_program_protection = get_protection;
}

bool pages_are_patchable(uintptr_t start, size_t size) {
    ASSERT_PATCH_LOCK_HELD();
    for (uintptr_t page = start - start % PAGE_BYTES; page < start + size; page += PAGE_BYTES)
        if (get_program_protection(page) == PROT_NONE)
            return false;
    return true;
}

// Gives each page the program's protection plus `extra_protection`, with one mprotect per run of equal pages.
// Returns 0, or the negative errno of the last failure.
static long protect_pages(uintptr_t start, size_t size, int extra_protection) {
    long error = 0;
    for (uintptr_t run_start = start - start % PAGE_BYTES, run_end; run_start < start + size;
         run_start = run_end) {
        int protection = get_program_protection(run_start);
        run_end = run_start + PAGE_BYTES;
        while (run_end < start + size && get_program_protection(run_end) == protection)
            run_end += PAGE_BYTES;
        if (protection & PROT_WRITE)
            continue;
        long result = SYS(mprotect, run_start, run_end - run_start, protection | extra_protection);
        if (result)
            error = result;
    }
    return error;
}

long pages_make_writable(uintptr_t start, size_t size) {
    if (!pages_are_patchable(start, size))
        return -EACCES;
    long error = protect_pages(start, size, PROT_WRITE);
    if (error)
        pages_restore_protection(start, size);
    return error;
}

void pages_restore_protection(uintptr_t start, size_t size) {
    ASSERT(pages_are_patchable(start, size));
    protect_pages(start, size, 0);
}
