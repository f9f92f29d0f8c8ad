// Modifies instructions that other threads may be running. Async-signal-safe.
#pragma once

#include "preload/patch/rewriter.h"

// Registers the process for membarrier. Call before replace_instruction. Returns false on failure.
bool code_write_init(void);

// Encodes in `bytes` a jump of `size` bytes, short or near, from `address` to `target`.
void encode_jump(uint8_t *bytes, size_t size, uintptr_t address, uintptr_t target);

// Overwrites an instruction on a writable page with `bytes`, which start with a jump. Another thread runs
// either the old instruction or that jump, and after the jump it sees all code that was written before this
// call. Returns false if the instruction has a breakpoint or membarrier fails.
bool replace_instruction(const struct replacement *replacement, const uint8_t *bytes);
