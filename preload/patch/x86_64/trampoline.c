// A site's trampoline:                        A relay's:
//
//         <copy of patch point up to site>        <copy of relay>
//         mov    %fs:slot, %rcx                   jmp    end of relay
//         jrcxz  1f
//         lea    site+2(%rip), %r11
//         jmp    *syscall_entry(%rip)
//     1:  jmp    site         or, if the site is the patch point:    1:  syscall
//                                                                        jmp  site+2
//
// rcx and r11 are dead after the copy, since `syscall` overwrites both. The trampoline changes no other
// register, no flag and no memory. The syscall entry returns directly to the address in r11.
#include "preload/patch/x86_64/trampoline.h"
#include "preload/patch/x86_64/code_write.h"

#include "preload/patch/x86_64/plan.h"

#include <assert.h>
#include <string.h>

struct trampoline {
    uint8_t code[TRAMPOLINE_SIZE - 24];
    uintptr_t syscall_entry;
    uintptr_t original_address; // of the first copied instruction
    uint8_t copy_size;          // copied instructions keep their sizes
    uint8_t syscall_end;        // offset of the end of the trampoline's own `syscall`, or 0
};

static const uint8_t LOAD_SLOT[] = {0x64, 0x48, 0x8b, 0x0c, 0x25};
static const uint8_t SKIP_IF_ZERO[] = {0xe3, 13};
static const uint8_t LOAD_RETURN[] = {0x4c, 0x8d, 0x1d};
static const uint8_t JUMP_INDIRECT[] = {0xff, 0x25};
static const uint8_t JUMP[] = {OPCODE_NEAR_JUMP};
static const uint8_t SYSCALL[] = {0x0f, 0x05};

enum { MAX_DISPATCH_SIZE = 31 }; // of the code after the copy

static_assert(sizeof(struct trampoline) == TRAMPOLINE_SIZE,
              "struct trampoline must have TRAMPOLINE_SIZE bytes");
static_assert(PLAN_MAX_COPY_SIZE + MAX_DISPATCH_SIZE <= sizeof((struct trampoline){0}.code),
              "the largest trampoline must fit in its code array");

struct builder {
    struct trampoline *trampoline;
    uint8_t size;
    bool has_failed;
};

static void init_builder(struct builder *builder, uintptr_t address) {
    *builder = (struct builder){.trampoline = (struct trampoline *)address};
    *builder->trampoline = (struct trampoline){0};
    memset(builder->trampoline->code, OPCODE_BREAKPOINT, sizeof builder->trampoline->code);
}

static void emit_bytes(struct builder *builder, const void *bytes, size_t size) {
    memcpy(builder->trampoline->code + builder->size, bytes, size);
    builder->size = (uint8_t)(builder->size + size);
}

// Makes the displacement at `offset`, which is in the last instruction emitted, refer to `target`.
static void set_displacement(struct builder *builder, size_t offset, uintptr_t target) {
    intptr_t displacement = (intptr_t)(target - (uintptr_t)builder->trampoline - builder->size);
    int32_t displacement32 = (int32_t)displacement;
    builder->has_failed |= displacement32 != displacement;
    memcpy(builder->trampoline->code + offset, &displacement32, sizeof displacement32);
}

static void emit_relative(struct builder *builder, const uint8_t *opcode, size_t size, uintptr_t target) {
    emit_bytes(builder, opcode, size);
    size_t offset = builder->size;
    builder->size += sizeof(int32_t);
    set_displacement(builder, offset, target);
}

static void emit_copy(struct builder *builder, uintptr_t start, uintptr_t end) {
    builder->trampoline->original_address = start;
    builder->trampoline->copy_size = (uint8_t)(end - start);
    struct instruction instruction;
    for (uintptr_t address = start; address < end; address += instruction.size) {
        const uint8_t *bytes = (const uint8_t *)address;
        if (!decode_instruction(bytes, end - address, &instruction) || bytes[0] == OPCODE_BREAKPOINT) {
            builder->has_failed = true;
            return;
        }
        emit_bytes(builder, bytes, instruction.size);
        if (instruction.rip_displacement_offset) {
            int32_t displacement;
            memcpy(&displacement, bytes + instruction.rip_displacement_offset, sizeof displacement);
            set_displacement(builder, address - start + instruction.rip_displacement_offset,
                             address + instruction.size + (uintptr_t)displacement);
        }
    }
}

bool trampoline_build_for_site(uintptr_t address, const struct plan *plan, int32_t slot_offset,
                               uintptr_t syscall_entry) {
    struct builder builder;
    init_builder(&builder, address);
    builder.trampoline->syscall_entry = syscall_entry;
    emit_copy(&builder, plan->patch_point.address, plan->site);
    emit_bytes(&builder, LOAD_SLOT, sizeof LOAD_SLOT);
    emit_bytes(&builder, &slot_offset, sizeof slot_offset);
    emit_bytes(&builder, SKIP_IF_ZERO, sizeof SKIP_IF_ZERO);
    emit_relative(&builder, LOAD_RETURN, sizeof LOAD_RETURN, plan->site + SYSCALL_SIZE);
    emit_relative(&builder, JUMP_INDIRECT, sizeof JUMP_INDIRECT,
                  address + offsetof(struct trampoline, syscall_entry));
    if (plan->patch_point.address == plan->site) {
        emit_bytes(&builder, SYSCALL, sizeof SYSCALL);
        builder.trampoline->syscall_end = builder.size;
        emit_relative(&builder, JUMP, sizeof JUMP, plan->site + SYSCALL_SIZE);
    } else {
        emit_relative(&builder, JUMP, sizeof JUMP, plan->site);
    }
    return !builder.has_failed;
}

bool trampoline_build_for_relay(uintptr_t address, const struct replacement *relay) {
    struct builder builder;
    init_builder(&builder, address);
    emit_copy(&builder, relay->address, relay->address + relay->size);
    emit_relative(&builder, JUMP, sizeof JUMP, relay->address + relay->size);
    return !builder.has_failed;
}

static_assert(PLAN_MAX_COPY_SIZE + SHORT_JUMP_SIZE <= CACHE_LINE_SIZE,
              "the jump below must be within a cache line");

// Replaces the load of the slot with a short jump.
void rewriter_disable_trampoline(uintptr_t address) {
    const struct trampoline *trampoline = (const struct trampoline *)address;
    const struct replacement load = {address + trampoline->copy_size, SHORT_JUMP_SIZE, SHORT_JUMP_SIZE};
    uintptr_t target =
        load.address + sizeof LOAD_SLOT + sizeof(int32_t) + sizeof SKIP_IF_ZERO + SKIP_IF_ZERO[1];
    uint8_t jump[SHORT_JUMP_SIZE];
    encode_jump(jump, sizeof jump, load.address, target);
    if (trampoline->syscall_entry)
        replace_instruction(&load, jump);
}

uintptr_t rewriter_get_original_pc(uintptr_t pc) {
    size_t offset = pc % TRAMPOLINE_SIZE;
    const struct trampoline *trampoline = (const struct trampoline *)(pc - offset);
    if (offset < trampoline->copy_size)
        return trampoline->original_address + offset;
    bool is_after_syscall = trampoline->syscall_end != 0 && offset >= trampoline->syscall_end;
    return trampoline->original_address + trampoline->copy_size + (is_after_syscall ? SYSCALL_SIZE : 0);
}
