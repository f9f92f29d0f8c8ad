// Decodes and classifies one x86-64 instruction. Async-signal-safe.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_INSTRUCTION_SIZE = 15,
    SYSCALL_SIZE = 2,
    SHORT_JUMP_SIZE = 2,
    NEAR_JUMP_SIZE = 5,
    CACHE_LINE_SIZE = 64,
};

enum {
    OPCODE_NOP = 0x90,
    OPCODE_BREAKPOINT = 0xcc,
    OPCODE_NEAR_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
};

enum instruction_kind {
    INSTRUCTION_RELOCATABLE, // has the same effect at any address, once a rip-relative operand is adjusted
    INSTRUCTION_NOP,
    INSTRUCTION_POSITION_DEPENDENT, // not relocatable; may fall through
    INSTRUCTION_TERMINATOR,         // not relocatable; never falls through
    INSTRUCTION_SYSCALL,
    INSTRUCTION_BREAKPOINT,
};

struct instruction {
    enum instruction_kind kind;
    uint8_t size;
    uint8_t rip_displacement_offset; // of a rip-relative operand's 32-bit displacement, or 0
    bool is_direct_branch;
    int32_t branch_displacement; // from the end of the instruction
};

// Returns false unless the first `available_size` bytes start with a complete, valid instruction.
bool decode_instruction(const uint8_t *bytes, size_t available_size, struct instruction *instruction);
