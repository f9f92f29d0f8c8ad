// Signal frames on the program's stack, as the kernel builds them. Only arch.h includes this header.
#pragma once

#include <signal.h>

#include "runtime/arch/compiler.h"

struct signal_frame_options {
    const siginfo_t *info;
    uintptr_t handler, restorer;
    uintptr_t stack_top; // the frame is built below this address
    bool uses_alt_stack; // the frame must fit in `alt_stack`

    // Saved in the frame's ucontext.
    stack_t alt_stack;
    uint64_t mask;
    struct fault_details fault;
};

// Saves the running G's registers in a new frame, and makes the G call the handler when it resumes. Returns
// false if the frame cannot be written.
bool signal_frame_push(struct context *context, const struct signal_frame_options *options);

// Implements rt_sigreturn: loads the running G's registers from the frame at its stack pointer, and stores
// the saved `mask` and `alt_stack`. Returns false if the frame is unreadable or invalid.
bool signal_frame_pop(struct context *context, uint64_t *mask, stack_t *alt_stack);

// Returns to the program by a real rt_sigreturn, which sets the kernel's signal mask to `mask` atomically
// with the running G's registers. Ignores the G's `pending_work`.
_Noreturn void context_resume_with_mask(struct context *context, uint64_t mask);

// Whether the code at `restorer` is that of libc's sa_restorer, which only calls rt_sigreturn.
bool signal_restorer_is_libc(uintptr_t restorer);

// Whether the stack pointer `sp` is in `stack`. An empty stack has `sp` at its end.
static inline bool signal_stack_contains(stack_t stack, uintptr_t sp) {
    return sp - (uintptr_t)stack.ss_sp - 1 < stack.ss_size;
}
