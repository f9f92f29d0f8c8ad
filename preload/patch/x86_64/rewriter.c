// Lays out a plan's trampolines and installs its jumps. The site's trampoline is first, and is followed by
// one for each relay that is not a nop.
#include "preload/patch/rewriter.h"

#include "preload/patch/x86_64/code_write.h"
#include "preload/patch/x86_64/plan.h"
#include "preload/patch/x86_64/trampoline.h"
#include "runtime/base/base.h"

#include <string.h>
#include <sys/platform/x86.h>

static bool has_protection_keys;

bool rewriter_init(void) {
    has_protection_keys = CPU_FEATURE_PRESENT(OSPKE);
    return code_write_init();
}

// Counts the trampolines of the site and of the first `relay_count` relays.
static size_t count_trampolines(const struct plan *plan, size_t relay_count) {
    size_t count = 1;
    for (size_t i = 0; i < relay_count; i++)
        count += !is_nop_relay(&plan->relays[i]);
    return count;
}

size_t rewriter_count_trampolines(const struct plan *plan) {
    return count_trampolines(plan, plan->relay_count);
}

// The target of the relay's first jump, which preserves the instruction's effect.
static uintptr_t get_bypass_target(const struct plan *plan, size_t relay_index, uintptr_t trampolines) {
    const struct replacement *relay = &plan->relays[relay_index];
    return is_nop_relay(relay) ? relay->address + relay->size
                               : trampolines + count_trampolines(plan, relay_index) * TRAMPOLINE_SIZE;
}

// The relay jump of relay `relay_index`, or the site's trampoline if the index is past the last relay.
static uintptr_t get_chain_address(const struct plan *plan, size_t relay_index, uintptr_t trampolines) {
    return relay_index < plan->relay_count ? get_relay_jump_address(&plan->relays[relay_index]) : trampolines;
}

bool rewriter_build_trampolines(const struct plan *plan, uintptr_t trampolines, int32_t slot_offset,
                                uintptr_t syscall_entry) {
    for (size_t i = 0; i < plan->relay_count; i++)
        if (!is_nop_relay(&plan->relays[i]) &&
            !trampoline_build_for_relay(get_bypass_target(plan, i, trampolines), &plan->relays[i]))
            return false;
    return trampoline_build_for_site(trampolines, plan, slot_offset, syscall_entry);
}

bool rewriter_install_relay(const struct plan *plan, size_t relay_index, uintptr_t trampolines) {
    ASSERT(relay_index < plan->relay_count);
    const struct replacement *relay = &plan->relays[relay_index];
    size_t relay_jump_size = relay_index + 1 == plan->relay_count ? NEAR_JUMP_SIZE : SHORT_JUMP_SIZE;
    uint8_t bytes[MAX_INSTRUCTION_SIZE];
    memset(bytes, OPCODE_NOP, sizeof bytes);
    encode_jump(bytes, relay->jump_size, relay->address, get_bypass_target(plan, relay_index, trampolines));
    encode_jump(bytes + relay->jump_size, relay_jump_size, get_relay_jump_address(relay),
                get_chain_address(plan, relay_index + 1, trampolines));
    return replace_instruction(relay, bytes);
}

bool rewriter_install_patch_point(const struct plan *plan, uintptr_t trampolines) {
    const struct replacement *patch_point = &plan->patch_point;
    uint8_t bytes[MAX_INSTRUCTION_SIZE];
    memset(bytes, OPCODE_NOP, sizeof bytes);
    encode_jump(bytes, patch_point->jump_size, patch_point->address, get_chain_address(plan, 0, trampolines));
    return replace_instruction(patch_point, bytes);
}

bool rewriter_is_relay_jump(uintptr_t pc) {
    uint32_t key_rights = rewriter_allow_all_keys();
    uint8_t opcode = *(const uint8_t *)pc;
    rewriter_set_key_rights(key_rights);
    return opcode == OPCODE_SHORT_JUMP || opcode == OPCODE_NEAR_JUMP;
}

uint32_t rewriter_allow_all_keys(void) {
    uint32_t rights = 0;
    if (has_protection_keys)
        __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    rewriter_set_key_rights(0);
    return rights;
}

void rewriter_set_key_rights(uint32_t rights) {
    if (has_protection_keys)
        __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}
