// Support for a program that sets the trap flag and handles SIGTRAP after each of its own instructions.
#pragma once

#include "runtime/runtime.h"

// Handles a single-step trap. Returns false if it follows one of the program's instructions, and so must be
// delivered. Otherwise it was raised in a trampoline or the syscall entry, and the handler must return at
// once.
bool single_step_handle_trap(struct g *g, ucontext_t *context);
