#include "preload/cli/symbols.h"

#include <dwarf.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/symbol_table.h"
#include "preload/cli/target.h"
#include "runtime/runtime.h"

// Defined in libstdc++.
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

struct symbol {
    uintptr_t address; // the first member, because it is the search key
    Dwfl_Module *module;
    const struct elf_symbol *entry;
    Dwarf_Die *scopes; // from the innermost outwards
    int scope_count;
};

struct source_line {
    const char *file;
    int line;
};

static int compare_addresses(const void *a, const void *b) {
    uintptr_t first = *(const uintptr_t *)a, second = *(const uintptr_t *)b;
    return (first > second) - (first < second);
}

static void find_scopes(struct symbol *symbol) {
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(symbol->module, symbol->address, &bias), *lexical = NULL;
    // After an inlined function, dwarf_getscopes continues with the scopes of its definition, not of its call
    // site.
    if (unit && dwarf_getscopes(unit, symbol->address - bias, &lexical) > 0)
        symbol->scope_count = dwarf_getscopes_die(lexical, &symbol->scopes);
    free(lexical);
}

static int match_module_by_segment(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                                   void *argument) {
    struct symbol *symbol = argument;
    (void)data, (void)name;
    GElf_Addr bias;
    GElf_Phdr segment;
    Elf *elf = base <= symbol->address ? dwfl_module_getelf(module, &bias) : NULL;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && symbol->address - bias - segment.p_vaddr < segment.p_memsz)
            symbol->module = module;
    return symbol->module ? DWARF_CB_ABORT : DWARF_CB_OK;
}

// Caches the result, since finding the scopes is a linear search.
static const struct symbol *look_up_symbol(uintptr_t address, bool is_code) {
    static void *cache;
    struct symbol **found = tfind(&address, &cache, compare_addresses);
    if (found)
        return *found;
    struct symbol *symbol = check_allocation(calloc(1, sizeof *symbol));
    symbol->address = address;
    symbol->module = target_find_module(address);
    if (!symbol->module && !is_code) // most of .bss is not mapped from the file
        dwfl_getmodules(target.modules, match_module_by_segment, symbol, 0);
    if (symbol->module)
        symbol->entry = symbol_table_find(symbol->module, address);
    if (symbol->module && is_code)
        find_scopes(symbol);
    check_allocation(tsearch(symbol, &cache, compare_addresses));
    return symbol;
}

// The caller frees the result.
static char *demangle_name(const char *name) {
    char *unversioned_name = check_allocation(strndup(name, strcspn(name, "@")));
    char *demangled = string_skip_prefix(unversioned_name, "_Z")
                          ? __cxa_demangle(unversioned_name, NULL, NULL, NULL)
                          : NULL;
    if (!demangled)
        return unversioned_name;
    free(unversioned_name);
    return demangled;
}

static struct source_line get_call_site(Dwarf_Die *inlined) {
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
        dwarf_getsrcfiles(dwarf_diecu(inlined, &unit, NULL, NULL), &files, NULL))
        return (struct source_line){0};
    return (struct source_line){dwarf_filesrc(files, file, NULL, NULL), (int)line};
}

void symbols_visit_frames(uintptr_t pc, void (*visit)(const struct symbol_frame *frame, void *argument),
                          void *argument) {
    const struct symbol *symbol = look_up_symbol(pc, true);
    struct source_line source = {0};
    source.file = dwfl_lineinfo(dwfl_module_getsrc(symbol->module, pc), NULL, &source.line, NULL, NULL, NULL);
    for (int i = 0; i < symbol->scope_count; i++) {
        Dwarf_Die *scope = &symbol->scopes[i];
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine || !dwarf_diename(scope))
            continue;
        visit(
            &(struct symbol_frame){pc, symbol->module, dwarf_diename(scope), source.file, source.line, true},
            argument);
        source = get_call_site(scope);
    }
    char *name = symbol->entry ? demangle_name(symbol->entry->name) : NULL;
    visit(&(struct symbol_frame){pc, symbol->module, name, source.file, source.line}, argument);
    free(name);
}

const char *get_module_basename(Dwfl_Module *module) {
    return basename(dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
}

static void write_frame(const struct symbol_frame *frame, void *out) {
    if (frame->is_inlined)
        output_format(out, "    %-14s  ", "inlined");
    else
        output_format(out, "    0x%012lx  ", frame->pc);
    output_escaped(out, frame->function ? frame->function : "?");
    if (frame->file) {
        output_format(out, " at ");
        output_escaped(out, frame->file);
        output_format(out, ":%lu", (unsigned long)frame->line);
    } else if (frame->module && !frame->is_inlined) {
        GElf_Addr bias = 0;
        dwfl_module_getelf(frame->module, &bias);
        output_format(out, " in ");
        output_escaped(out, get_module_basename(frame->module));
        output_format(out, "+0x%lx", frame->pc - bias);
    }
    output_format(out, "\n");
}

void symbols_write_frame(struct output *out, uintptr_t pc) {
    symbols_visit_frames(pc, write_frame, out);
}

void symbols_write_variable(struct output *out, uintptr_t address) {
    const struct symbol *symbol = look_up_symbol(address, false);
    if (!symbol->entry)
        return;
    output_format(out, " (");
    char *name = demangle_name(symbol->entry->name);
    output_escaped(out, name);
    free(name);
    if (address != symbol->entry->address)
        output_format(out, "+%lu", address - symbol->entry->address);
    output_format(out, ")");
}
