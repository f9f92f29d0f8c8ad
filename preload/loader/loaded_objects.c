#include "preload/loader/loaded_objects.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "preload/patch/elf_object.h"

// Returns the address in the entry `tag` of a dynamic section, or NULL. The loader relocates only some
// entries.
static const void *find_dynamic_address(const ElfW(Dyn) * entry, uintptr_t load_bias, long tag) {
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < load_bias ? load_bias : 0));
    return NULL;
}

const void *loaded_objects_find_table(const struct link_map *map, long tag) {
    return find_dynamic_address(map->l_ld, map->l_addr, tag);
}

static bool contains_go_note(const char *notes, size_t size) {
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) < size;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + offset);
        if (note->n_namesz >= sizeof "Go" && !memcmp(note + 1, "Go", sizeof "Go"))
            return true;
        offset += sizeof *note + align_up(note->n_namesz, 4) + align_up(note->n_descsz, 4);
    }
    return false;
}

static bool has_go_note(const struct link_map *map) {
    struct elf_object object;
    if (!elf_find_object((uintptr_t)map->l_ld, &object))
        return false;
    struct header_table headers = elf_find_program_headers(&object);
    for (const ElfW(Phdr) *header = headers.table; header < headers.table + headers.count; header++)
        if (header->p_type == PT_NOTE &&
            contains_go_note((const char *)(map->l_addr + header->p_vaddr), header->p_memsz))
            return true;
    return false;
}

// Every valgrind tool preloads this library.
static bool is_valgrind_core(const struct link_map *map) {
    for (const char *rest = map->l_name; rest && *rest; rest++)
        if (string_skip_prefix(rest, "/vgpreload_core-"))
            return true;
    return false;
}

// The rseq symbols are the only ones that the loader exports with the version GLIBC_2.35.
static bool imports_rseq_symbols(const struct link_map *map) {
    const char *strings = loaded_objects_find_table(map, DT_STRTAB);
    const ElfW(Verneed) *file = loaded_objects_find_table(map, DT_VERNEED);
    for (; file; file = file->vn_next ? (const void *)((const char *)file + file->vn_next) : NULL) {
        if (!string_skip_prefix(strings + file->vn_file, "ld-linux"))
            continue;
        const ElfW(Vernaux) *version = (const void *)((const char *)file + file->vn_aux);
        for (size_t i = 0; i < file->vn_cnt; i++) {
            if (string_equals(strings + version->vna_name, "GLIBC_2.35"))
                return true;
            version = (const void *)((const char *)version + version->vna_next);
        }
    }
    return false;
}

struct loaded_object_features loaded_objects_scan(void) {
    static struct loaded_object_features features;
    if (_r_debug.r_state != RT_CONSISTENT) // the list may name unmapped objects
        return features;
    struct elf_object libc = {0};
    elf_init();
    elf_find_libc(&libc);
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (!map->l_ld || map == libc.map || map->l_ld == _DYNAMIC)
            continue;
        features.has_go_runtime |= has_go_note(map);
        features.has_valgrind |= is_valgrind_core(map);
        features.imports_rseq_symbols |= imports_rseq_symbols(map);
    }
    return features;
}

// The vDSO is linked at address 0, and its file offsets equal its addresses.
clock_reader *loaded_objects_find_vdso_clock(void) {
    uintptr_t base = getauxval(AT_SYSINFO_EHDR);
    if (!base)
        return NULL;
    const ElfW(Ehdr) *file_header = (const ElfW(Ehdr) *)base;
    const ElfW(Phdr) *headers = (const ElfW(Phdr) *)(base + file_header->e_phoff);
    for (const ElfW(Phdr) *header = headers; header < headers + file_header->e_phnum; header++) {
        if (header->p_type != PT_DYNAMIC || header->p_vaddr != header->p_offset)
            continue;
        const ElfW(Dyn) *dynamic = (const ElfW(Dyn) *)(base + header->p_vaddr);
        const char *strings = find_dynamic_address(dynamic, base, DT_STRTAB);
        const ElfW(Sym) *symbols = find_dynamic_address(dynamic, base, DT_SYMTAB);
        const ElfW(Word) *hash_table = find_dynamic_address(dynamic, base, DT_HASH);
        size_t symbol_count = hash_table ? hash_table[1] : 0;
        for (size_t i = 0; i < symbol_count; i++)
            if (string_equals(strings + symbols[i].st_name, "__vdso_clock_gettime"))
                return (clock_reader *)(base + symbols[i].st_value);
    }
    return NULL;
}
