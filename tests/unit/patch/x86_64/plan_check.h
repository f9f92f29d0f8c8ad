// Checks a plan against the rules of rewriter.h, independently of the planner's decoder and disassembly.
#pragma once

#include "preload/patch/rewriter.h"

// Whether a linear sweep from the start of a function in `window` finds an instruction at `address`.
bool is_instruction_start(const struct function_window *window, uintptr_t address);

// Returns NULL, or a static string that names the violated rule.
const char *check_plan(const struct function_window *window, const struct plan *plan);
