// The instructions within DISASSEMBLY_RADIUS bytes of a site, found by a linear sweep from the start of each
// function.
#pragma once

#include "preload/patch/function_window.h"
#include "preload/patch/x86_64/decode.h"

enum { DISASSEMBLY_RADIUS = 512, DISASSEMBLY_SIZE = 2 * DISASSEMBLY_RADIUS };

struct disassembled_instruction {
    uint16_t offset; // from disassembly.base
    uint8_t size;
    uint8_t kind;          // an enum instruction_kind
    bool is_branch_target; // of a direct branch
    bool is_reachable;     // by direct branches and fall-through, so it is not data
};

struct disassembly {
    uintptr_t base;
    size_t count;
    size_t site_index;
    struct disassembled_instruction instructions[DISASSEMBLY_SIZE];
};

// Initializes `disassembly`. Returns false unless the sweep of `function` finds a `syscall` at `site`.
bool disassemble_site(const struct function *function, uintptr_t site, struct disassembly *disassembly);

// Appends the instructions of `function`, which must not overlap those already in `disassembly`.
void disassemble_adjacent_function(const struct function *function, struct disassembly *disassembly);
