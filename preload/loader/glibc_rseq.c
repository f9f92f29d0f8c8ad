#include "preload/loader/glibc_rseq.h"

#include <sys/mman.h>
#include <sys/rseq.h>

#include "syscall_shims/threads/rseq.h"

static _Atomic bool was_looked_up;

void glibc_rseq_record_lookup(void) {
    was_looked_up = true;
}

// An object that is loaded later then sees that glibc has no area. The variable is in the loader's RELRO
// segment.
static void clear_rseq_size(void) {
    uintptr_t address = (uintptr_t)&__rseq_size;
    uintptr_t page = address - address % PAGE_BYTES;
    if (SYS(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE))
        return;
    user_store32((uint32_t *)address, 0);
    SYS(mprotect, page, PAGE_BYTES, PROT_READ);
}

void glibc_rseq_adopt_or_disable(bool is_imported) {
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    if (!__rseq_size || (int32_t)area->cpu_id < 0) {
        rseq_adopt_unknown_registration();
        return;
    }
    const struct rseq_registration rseq = {(uintptr_t)area, MAX(__rseq_size, MIN_RSEQ_AREA_BYTES), RSEQ_SIG};
    if ((is_imported || was_looked_up) && rseq_adopt_main_registration(&rseq))
        return;
    if (SYS(rseq, area, rseq.size, RSEQ_FLAG_UNREGISTER, RSEQ_SIG)) {
        rseq_adopt_unknown_registration();
        return;
    }
    // glibc registers an area for a new thread only if its creator has one.
    area->cpu_id = (uint32_t)RSEQ_CPU_ID_REGISTRATION_FAILED;
    if (!is_imported)
        clear_rseq_size();
}
