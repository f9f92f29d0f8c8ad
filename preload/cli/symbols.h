// Resolves the target's addresses to symbols and source lines with elfutils.
#pragma once

#include <elfutils/libdwfl.h>

#include "preload/inspect/output.h"

struct symbol_frame {
    uintptr_t pc;
    Dwfl_Module *module;         // each of these is NULL if unknown
    const char *function, *file; // `function` is demangled
    int line;
    bool is_inlined;
};

// Calls `visit` for each function that is inlined at `pc`, and then for the containing function.
void symbols_visit_frames(uintptr_t pc, void (*visit)(const struct symbol_frame *frame, void *argument),
                          void *argument);

const char *get_module_basename(Dwfl_Module *module);

// Writes a line for each of those frames.
void symbols_write_frame(struct output *out, uintptr_t pc);

// Writes " (NAME)" if the address lies in a variable.
void symbols_write_variable(struct output *out, uintptr_t address);
