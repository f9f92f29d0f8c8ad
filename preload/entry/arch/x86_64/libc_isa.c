// A compiler may keep any register but rax, rcx and r11 live across an inline syscall, so the vector state to
// save for libc's sites depends on the ISA level for which libc was built. glibc records that in a GNU
// property.
#include "preload/entry/syscall_entry.h"
#include "preload/patch/elf_object.h"

void entry_inspect_libc(void) {
    struct elf_object libc;
    uint32_t levels;
    if (!elf_find_libc(&libc) || !elf_find_property(&libc, GNU_PROPERTY_X86_ISA_1_NEEDED, &levels))
        levels = GNU_PROPERTY_X86_ISA_1_V3;
    uint32_t features = 0;
    if (levels >= GNU_PROPERTY_X86_ISA_1_V3)
        features |= XSTATE_AVX;
    if (levels >= GNU_PROPERTY_X86_ISA_1_V4)
        features |= XSTATE_AVX512;
    xstate_layout.libc_features = features & (uint32_t)xstate_layout.features;
}
