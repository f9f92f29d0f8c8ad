#include "preload/patch/x86_64/disassembly.h"

#include "preload/patch/x86_64/plan.h"

// Bounds the time spent in the trap handler to a few milliseconds.
enum { MAX_FUNCTION_SIZE = 256 * 1024 };

// Fails at a breakpoint, which overwrites the first byte of an instruction and so makes its size unknown.
static bool decode_at_offset(const struct function *function, size_t offset,
                             struct instruction *instruction) {
    size_t limit = offset < function->size ? function->size : function->extent;
    return decode_instruction(function->bytes + offset, limit - offset, instruction) &&
           instruction->kind != INSTRUCTION_BREAKPOINT;
}

// Appends the instructions that are in range, and sets `branch_targets` at the offset of each direct branch's
// target. Returns whether the site is among them.
static bool list_instructions(const struct function *function, struct disassembly *disassembly,
                              bool branch_targets[DISASSEMBLY_SIZE]) {
    uintptr_t site = disassembly->base + DISASSEMBLY_RADIUS;
    size_t first_index = disassembly->count;
    bool is_site_found = false;
    bool falls_through = true;
    struct instruction instruction;
    for (size_t offset = 0; offset < function->extent; offset += instruction.size) {
        uintptr_t address = function->address + offset;
        bool is_in_function = offset < function->size;
        if (!decode_at_offset(function, offset, &instruction)) {
            // Undecodable bytes may be data, and so may the preceding bytes: keep only what leads up to the
            // site.
            if (is_in_function && function->bytes[offset] != OPCODE_BREAKPOINT)
                disassembly->count = is_site_found ? disassembly->site_index + 1 : first_index;
            break;
        }
        // Past `function->size`, accept padding, and code that falls through to the site: the unwind
        // information of glibc's clone ends before its syscall.
        bool is_site_within_copy_size =
            site - address < PLAN_MAX_COPY_SIZE && site < function->address + function->extent;
        if (!is_in_function && instruction.kind != INSTRUCTION_NOP &&
            (!falls_through || !is_site_within_copy_size))
            break;
        if (is_in_function || instruction.kind != INSTRUCTION_NOP)
            falls_through = instruction.kind != INSTRUCTION_TERMINATOR;

        uintptr_t target = address + instruction.size + (uintptr_t)instruction.branch_displacement;
        if (instruction.is_direct_branch && target - disassembly->base < DISASSEMBLY_SIZE)
            branch_targets[target - disassembly->base] = true;
        if (address == site && instruction.kind == INSTRUCTION_SYSCALL) {
            is_site_found = true;
            disassembly->site_index = disassembly->count;
        }
        if (address - disassembly->base < DISASSEMBLY_SIZE - MAX_INSTRUCTION_SIZE)
            disassembly->instructions[disassembly->count++] = (struct disassembled_instruction){
                .offset = (uint16_t)(address - disassembly->base),
                .size = instruction.size,
                .kind = (uint8_t)instruction.kind,
            };
    }
    return is_site_found;
}

static void apply_branch_targets(const struct function *function, struct disassembly *disassembly,
                                 size_t first_index, const bool branch_targets[DISASSEMBLY_SIZE]) {
    bool is_reachable = function->address - disassembly->base < DISASSEMBLY_SIZE;
    for (size_t i = first_index; i < disassembly->count; i++) {
        struct disassembled_instruction *instruction = &disassembly->instructions[i];
        instruction->is_branch_target = branch_targets[instruction->offset];
        instruction->is_reachable = is_reachable || instruction->is_branch_target;
        is_reachable = instruction->is_reachable && instruction->kind != INSTRUCTION_TERMINATOR;

        // A branch into an instruction, such as one that skips a lock prefix, prevents its relocation.
        for (size_t byte = 1; byte < instruction->size; byte++)
            if (branch_targets[instruction->offset + byte])
                instruction->kind = INSTRUCTION_POSITION_DEPENDENT;
    }
}

// Returns whether `function` contains the site.
static bool add_function(const struct function *function, struct disassembly *disassembly) {
    if (function->size > MAX_FUNCTION_SIZE)
        return false;
    bool branch_targets[DISASSEMBLY_SIZE] = {false};
    size_t first_index = disassembly->count;
    bool is_site_found = list_instructions(function, disassembly, branch_targets);
    apply_branch_targets(function, disassembly, first_index, branch_targets);
    return is_site_found;
}

bool disassemble_site(const struct function *function, uintptr_t site, struct disassembly *disassembly) {
    disassembly->base = site - DISASSEMBLY_RADIUS;
    disassembly->count = 0;
    return add_function(function, disassembly) &&
           disassembly->instructions[disassembly->site_index].kind == INSTRUCTION_SYSCALL;
}

void disassemble_adjacent_function(const struct function *function, struct disassembly *disassembly) {
    add_function(function, disassembly);
}
