#include "preload/patch/elf_object.h"

#include "runtime/base/string_buffer.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/auxv.h>

// .eh_frame_hdr in the only encoding that linkers emit.
struct unwind_index {
    uint8_t version;
    uint8_t eh_frame_encoding;
    uint8_t count_encoding;
    uint8_t table_encoding;
    int32_t eh_frame_offset;
    uint32_t count;
    struct {
        int32_t start;
        int32_t fde;
    } table[]; // sorted by `start`; both members are offsets from the start of this structure
};

enum { DWARF_UDATA4 = 0x03, DWARF_SDATA4 = 0x0b, DWARF_PCREL = 0x10, DWARF_DATAREL = 0x30 };

// The first fields of a frame description entry (FDE) with 32-bit, pc-relative addresses.
struct __attribute__((packed)) fde_header {
    uint32_t length;
    uint32_t cie_offset;
    int32_t start;
    uint32_t size;
};

// The first fields of a common information entry (CIE).
struct __attribute__((packed)) cie_header {
    uint32_t length;
    uint32_t id;
    uint8_t version;
    char augmentation[];
};

static struct header_table program_headers;

void elf_init(void) {
    program_headers = (struct header_table){(const Elf64_Phdr *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
}

bool elf_find_object(uintptr_t address, struct elf_object *object) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *object = (struct elf_object){
        .start = (uintptr_t)found.dlfo_map_start,
        .end = (uintptr_t)found.dlfo_map_end,
        .map = found.dlfo_link_map,
        .unwind_index = found.dlfo_eh_frame,
    };
    return true;
}

// A function's address could be that of a PLT stub in the program, but this string is in libc.
bool elf_find_libc(struct elf_object *object) {
    return elf_find_object((uintptr_t)gnu_get_libc_version(), object);
}

struct header_table elf_find_program_headers(const struct elf_object *object) {
    // _dl_find_object reports a non-contiguous program one segment at a time, so `start` may not be the ELF
    // header.
    if (object->map == _r_debug.r_map)
        return program_headers;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)object->start;
    if (object->start % PAGE_BYTES != 0 || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > PAGE_BYTES)
        return (struct header_table){NULL, 0};
    return (struct header_table){(const Elf64_Phdr *)(object->start + header->e_phoff), header->e_phnum};
}

bool elf_find_segment(const struct elf_object *object, uintptr_t address, struct segment *segment) {
    struct header_table header_table = elf_find_program_headers(object);
    for (size_t i = 0; i < header_table.count; i++) {
        const Elf64_Phdr *header = &header_table.table[i];
        uintptr_t start = object->map->l_addr + header->p_vaddr;
        if (header->p_type != PT_LOAD || address - start >= header->p_memsz)
            continue;
        *segment = (struct segment){start, start + header->p_memsz};
        return true;
    }
    return false;
}

// The segment holds one note. After its name come properties: a type, a size, and data padded to 8 bytes.
static bool find_property_in_note(const uint32_t *note, size_t size, uint32_t type, uint32_t *value) {
    size_t word_count = size / sizeof *note;
    size_t index = (sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU) / sizeof *note;
    while (index + 2 < word_count && note[index] != type)
        index += 2 + align_up(note[index + 1], 8) / sizeof *note;
    if (index + 2 >= word_count)
        return false;
    *value = note[index + 2];
    return true;
}

bool elf_find_property(const struct elf_object *object, uint32_t type, uint32_t *value) {
    struct header_table header_table = elf_find_program_headers(object);
    for (size_t i = 0; i < header_table.count; i++) {
        const Elf64_Phdr *header = &header_table.table[i];
        if (header->p_type == PT_GNU_PROPERTY)
            return find_property_in_note((const uint32_t *)(object->map->l_addr + header->p_vaddr),
                                         header->p_memsz, type, value);
    }
    return false;
}

static bool has_supported_encoding(const struct unwind_index *index) {
    return index && index->version == 1 && index->eh_frame_encoding == (DWARF_PCREL | DWARF_SDATA4) &&
           index->count_encoding == DWARF_UDATA4 && index->table_encoding == (DWARF_DATAREL | DWARF_SDATA4);
}

static uintptr_t get_function_start(const struct unwind_index *index, size_t entry_index) {
    return (uintptr_t)index + (uintptr_t)index->table[entry_index].start;
}

uintptr_t elf_find_any_function(const struct elf_object *object) {
    const struct unwind_index *index = (const struct unwind_index *)object->unwind_index;
    return has_supported_encoding(index) && index->count > 0 ? get_function_start(index, index->count / 2)
                                                             : 0;
}

static size_t count_functions_up_to(const struct unwind_index *index, uintptr_t address) {
    size_t low = 0;
    size_t high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (get_function_start(index, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// A signal restorer must not be patched: its FDE starts one byte before its first instruction, and unwinders
// recognize it by its bytes.
static bool is_signal_restorer(const struct fde_header *fde) {
    uintptr_t field_address = (uintptr_t)fde + offsetof(struct fde_header, cie_offset);
    const struct cie_header *cie = (const struct cie_header *)(field_address - fde->cie_offset);
    return *string_find_byte(cie->augmentation, 'S');
}

// Returns a function with an extent of 0 if entry `entry_index` is missing, unusable or outside `segment`.
static struct function get_function(const struct unwind_index *index, size_t entry_index,
                                    const struct segment *segment) {
    const struct function absent = {0};
    if (entry_index >= index->count)
        return absent;
    uintptr_t start = get_function_start(index, entry_index);
    uintptr_t end = segment->end;
    if (entry_index + 1 < index->count && get_function_start(index, entry_index + 1) < end)
        end = get_function_start(index, entry_index + 1);
    if (start < segment->start || start >= end)
        return absent;

    const struct fde_header *fde =
        (const struct fde_header *)((const uint8_t *)index + index->table[entry_index].fde);
    // If the FDE's start matches the index's, the FDE has the encoding that struct fde_header assumes.
    uintptr_t field_address = (uintptr_t)fde + offsetof(struct fde_header, start);
    if (field_address + (uintptr_t)fde->start != start || fde->size > end - start || is_signal_restorer(fde))
        return absent;
    return (struct function){(const uint8_t *)start, start, fde->size, end - start};
}

bool elf_find_function_window(const struct elf_object *object, const struct segment *segment,
                              uintptr_t address, struct function_window *window) {
    const struct unwind_index *index = (const struct unwind_index *)object->unwind_index;
    size_t next_index = has_supported_encoding(index) ? count_functions_up_to(index, address) : 0;
    if (next_index == 0)
        return false;
    *window = (struct function_window){.containing = get_function(index, next_index - 1, segment),
                                       .next = get_function(index, next_index, segment)};
    if (next_index >= 2)
        window->previous = get_function(index, next_index - 2, segment);
    return window->containing.extent > 0;
}
