#include "preload/cli/symbol_table.h"

#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"

struct symbol_table {
    size_t count;
    struct elf_symbol symbols[];
};

// The last symbol at an address has the highest rank, and then the shortest name.
static int compare_symbols(const void *a, const void *b) {
    const struct elf_symbol *first = a, *second = b;
    if (first->address != second->address)
        return first->address < second->address ? -1 : 1;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return (int)strcspn(second->name, "@") - (int)strcspn(first->name, "@");
}

static struct symbol_table *build_table(Dwfl_Module *module) {
    int count = dwfl_module_getsymtab(module);
    struct symbol_table *table =
        check_allocation(calloc(1, sizeof *table + (size_t)MAX(count, 0) * sizeof *table->symbols));
    for (int i = 0; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
        if (name && *name && entry.st_size && entry.st_shndx != SHN_UNDEF &&
            GELF_ST_TYPE(entry.st_info) != STT_TLS)
            table->symbols[table->count++] =
                (struct elf_symbol){address, entry.st_size, name, GELF_ST_BIND(entry.st_info) != STB_LOCAL};
    }
    qsort(table->symbols, table->count, sizeof *table->symbols, compare_symbols);
    return table;
}

const struct elf_symbol *symbol_table_find(Dwfl_Module *module, uintptr_t address) {
    void **user_data;
    dwfl_module_info(module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!*user_data)
        *user_data = build_table(module);
    const struct symbol_table *table = *user_data;
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->symbols[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || address - table->symbols[low - 1].address >= table->symbols[low - 1].size)
        return NULL;
    return &table->symbols[low - 1];
}
