// Unwinds a stack of the target process with libunwind.
#pragma once

#include "runtime/runtime.h"

enum { MAX_STACK_DEPTH = 128, SIGNAL_FRAME = 1 /* a marker in `pcs` */ };

// Each address is inside the instruction that was executing, which for a caller is the call instruction.
struct call_stack {
    size_t depth;
    uintptr_t pcs[MAX_STACK_DEPTH];
};

// Set `follows_syscall` if the frame's pc is the return address of a syscall.
void unwind_stack(const struct frame *frame, bool follows_syscall, struct call_stack *stack);

// `size` bytes that the target had at `address`.
struct memory_copy {
    uintptr_t address;
    const char *bytes;
    size_t size;
};

// Unless `copy` is NULL, reads only that and the modules' files, so the target may have moved on or ended.
void unwind_stack_copy(const struct frame *frame, bool follows_syscall, const struct memory_copy *copy,
                       struct call_stack *stack);

// Call after the list of modules has changed.
void unwind_flush_cache(void);
