// The patcher's interface to the instruction set; x86_64/ implements it. The implementation calls nothing in
// the rest of the patcher and allocates nothing. All but rewriter_init is async-signal-safe.
//
// A *site* is a syscall instruction of the program. A plan replaces single instructions only:
//
// - The *patch point* is the site, or an instruction in the straight-line code before it. It becomes a jump,
// and
//   the site's trampoline runs a copy of everything from there up to the site.
// - A patch point that is too small for a jump to the trampoline gets a short jump to a *relay*. A relay is a
//   nearby instruction that is large enough for two jumps. The first preserves the instruction's effect. The
//   second, the *relay jump*, leads to the next relay jump or to the trampoline.
//
// Every instruction of the program still starts at its original address and still has its effect. So no plan
// depends on knowing every branch into the code (jump tables, cold parts, landing pads), on padding being
// unreachable, or on where other threads are stopped.
#pragma once

#include "preload/patch/function_window.h"

#include <stdbool.h>

enum {
    PLAN_MAX_RELAYS = 5,
    TRAMPOLINE_SIZE = 128, // also the alignment
    // The maximum distance from a trampoline to its code. It is less than the range of a jump, so that the
    // data of relocated instructions is in range too.
    TRAMPOLINE_MAX_DISTANCE = 1536 * 1024 * 1024,
};

// An instruction whose first `jump_size` bytes become a jump.
struct replacement {
    uintptr_t address;
    uint8_t size;
    uint8_t jump_size;
};

struct plan {
    uintptr_t site;
    struct replacement patch_point;
    size_t relay_count;
    struct replacement relays[PLAN_MAX_RELAYS]; // in execution order; the last jumps to the trampoline
};

static inline uintptr_t get_relay_jump_address(const struct replacement *relay) {
    return relay->address + relay->jump_size;
}

// Call once per process, before anything below. Returns false if the kernel cannot make other cores refetch
// instructions.
bool rewriter_init(void);

// Reads only `window`. Returns false if `site` is not a syscall instruction, or if there is no plan for it.
bool rewriter_plan_site(const struct function_window *window, uintptr_t site, struct plan *plan);

size_t rewriter_count_trampolines(const struct plan *plan);

// Writes the plan's trampolines consecutively at `trampolines`, which must be writable. No part of the plan
// may be installed yet. Returns false if an operand is out of range or the code has changed since it was
// planned.
bool rewriter_build_trampolines(const struct plan *plan, uintptr_t trampolines, int32_t slot_offset,
                                uintptr_t syscall_entry);

// Each replaces one instruction on a writable page, while other threads may be running it. Install the relays
// from last to first and then the patch point, so that every jump leads to complete code. Stop at the first
// that returns false; the program is then still correct. Callers must exclude each other.
bool rewriter_install_relay(const struct plan *plan, size_t relay_index, uintptr_t trampolines);
bool rewriter_install_patch_point(const struct plan *plan, uintptr_t trampolines);

// Makes a site's trampoline, which must be writable, behave as if the slot were zero. Leaves any other
// unchanged.
void rewriter_disable_trampoline(uintptr_t trampoline);

// Returns the address of the program's instruction that corresponds to `pc`, which must be in a trampoline.
uintptr_t rewriter_get_original_pc(uintptr_t pc);

// Whether the instruction at `pc` has the opcode of a relay jump. The page may be execute-only.
bool rewriter_is_relay_jump(uintptr_t pc);

// Lets the calling thread access pages with any protection key, since a signal handler starts with access to
// the default key only. Returns the previous rights, for rewriter_set_key_rights.
uint32_t rewriter_allow_all_keys(void);
void rewriter_set_key_rights(uint32_t rights);
