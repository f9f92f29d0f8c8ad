#include "preload/loader/libc_symbols.h"

#include <sys/mman.h>

#include "preload/loader/loaded_objects.h"
#include "preload/patch/elf_object.h"
#include "runtime/runtime.h"

// The header of DT_GNU_HASH. After it come the Bloom filter, the buckets and the chains.
struct gnu_hash_header {
    uint32_t bucket_count, first_symbol_index, bloom_word_count, bloom_shift;
};

// Returns the symbol `name` that follows `previous`, or the first if that is NULL. Returns NULL at the end.
static ElfW(Sym) *
    find_next_symbol(const struct link_map *libc, const char *name, const ElfW(Sym) * previous) {
    const struct gnu_hash_header *header = loaded_objects_find_table(libc, DT_GNU_HASH);
    ElfW(Sym) *symbols = (ElfW(Sym) *)loaded_objects_find_table(libc, DT_SYMTAB);
    const char *strings = loaded_objects_find_table(libc, DT_STRTAB);
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 1) + header->bloom_word_count);
    const uint32_t *chains = buckets + header->bucket_count - header->first_symbol_index;
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (uint8_t)*c;
    // The low bit of a chain's entry marks its last one.
    for (uint32_t i = buckets[hash % header->bucket_count]; i; i = chains[i] & 1 ? 0 : i + 1)
        if ((!previous || &symbols[i] > previous) && string_equals(strings + symbols[i].st_name, name))
            return &symbols[i];
    return NULL;
}

void *libc_symbols_find(const char *name) {
    struct elf_object libc;
    const ElfW(Sym) *symbol = elf_find_libc(&libc) ? find_next_symbol(libc.map, name, NULL) : NULL;
    return symbol ? (void *)(libc.map->l_addr + symbol->st_value) : NULL;
}

static int get_protection(const struct elf_object *libc, uintptr_t address) {
    struct header_table headers = elf_find_program_headers(libc);
    for (const ElfW(Phdr) *header = headers.table; header < headers.table + headers.count; header++)
        if (header->p_type == PT_LOAD && address - (libc->map->l_addr + header->p_vaddr) < header->p_memsz)
            return PROT_READ | (header->p_flags & PF_W ? PROT_WRITE : 0) |
                   (header->p_flags & PF_X ? PROT_EXEC : 0);
    return PROT_NONE;
}

bool libc_symbols_contains(const void *function) {
    struct elf_object libc;
    return elf_find_libc(&libc) && get_protection(&libc, (uintptr_t)function) & PROT_EXEC;
}

// The loader adds libc's load address to the value, modulo 2^64.
void libc_symbols_redirect(const char *name, const void *original, const void *replacement) {
    struct elf_object libc;
    if (!elf_find_libc(&libc))
        return;
    for (ElfW(Sym) *symbol = NULL; (symbol = find_next_symbol(libc.map, name, symbol));) {
        uintptr_t page = (uintptr_t)&symbol->st_value & -(uintptr_t)PAGE_BYTES;
        int protection = get_protection(&libc, (uintptr_t)symbol);
        if (libc.map->l_addr + symbol->st_value != (uintptr_t)original || !protection ||
            SYS(mprotect, page, PAGE_BYTES, protection | PROT_WRITE))
            continue;
        __atomic_store_n(&symbol->st_value, (uintptr_t)replacement - libc.map->l_addr, __ATOMIC_RELAXED);
        SYS(mprotect, page, PAGE_BYTES, protection);
    }
}
