// Finds the ELF symbol at an address by binary search. dwfl_module_addrinfo scans all symbols on each call.
#pragma once

#include <elfutils/libdwfl.h>

struct elf_symbol {
    uintptr_t address, size;
    const char *name;
    unsigned rank; // among the aliases at one address, the highest is used
};

// Returns NULL if no function or variable of `module` contains `address`.
const struct elf_symbol *symbol_table_find(Dwfl_Module *module, uintptr_t address);
