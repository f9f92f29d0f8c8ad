// Generates the code that patched instructions jump to.
#pragma once

#include "preload/patch/rewriter.h"

// Each writes TRAMPOLINE_SIZE bytes at `address`, from instructions that are not yet replaced. Each returns
// false if a rip-relative operand is out of range, or if an instruction no longer decodes.
bool trampoline_build_for_site(uintptr_t address, const struct plan *plan, int32_t slot_offset,
                               uintptr_t syscall_entry);
bool trampoline_build_for_relay(uintptr_t address, const struct replacement *relay);
