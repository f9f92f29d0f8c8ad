#include "runtime/base/base.h"

#include <string.h>

extern char __start_goro_state[], __stop_goro_state[];
extern char __start_goro_written_state[], __stop_goro_written_state[];

// The linker does not pad the end of goro_written_state. These two align the sections that can follow it, so
// that its last variable shares no cache line either.
PER_PROCESS CACHE_ALIGNED int process_id;
__attribute__((used)) static CACHE_ALIGNED char bss_alignment;

// Makes the section and its bounds exist in every program that links this file.
__attribute__((used)) static PER_PROCESS_WRITTEN char written_state_placeholder;

// Writes only the words that are not zero, since the first write to a page makes the kernel copy it.
static void zero_range(char *start, const char *end) {
    typedef uint64_t __attribute__((may_alias)) word;
    uintptr_t address = (uintptr_t)start;
    for (; address + sizeof(word) <= (uintptr_t)end; address += sizeof(word))
        if (*(word *)address)
            *(word *)address = 0;
    memset((void *)address, 0, (uintptr_t)end - address);
}

void process_state_reset(void) {
    zero_range(__start_goro_state, __stop_goro_state);
    zero_range(__start_goro_written_state, __stop_goro_written_state);
}
