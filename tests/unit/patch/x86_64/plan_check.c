#include "tests/unit/patch/x86_64/plan_check.h"

#include "preload/patch/x86_64/plan.h"

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode_in_function(const struct function *function, uintptr_t address, struct decoded *decoded) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t offset = address - function->address;
    return offset < function->extent &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, function->bytes + offset, function->extent - offset,
                                               &decoded->instruction, decoded->operands));
}

static bool find_instruction(const struct function_window *window, uintptr_t address,
                             struct decoded *decoded) {
    const struct function *function = &window->containing;
    if (address < window->containing.address)
        function = &window->previous;
    else if (address >= window->containing.address + window->containing.extent)
        function = &window->next;
    for (uintptr_t cursor = function->address;
         cursor <= address && decode_in_function(function, cursor, decoded);
         cursor += decoded->instruction.length)
        if (cursor == address)
            return true;
    return false;
}

bool is_instruction_start(const struct function_window *window, uintptr_t address) {
    struct decoded decoded;
    return find_instruction(window, address, &decoded);
}

static bool is_position_dependent(const struct decoded *decoded) {
    for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_RIP)
            return true;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_EIP &&
            decoded->instruction.mnemonic != ZYDIS_MNEMONIC_NOP)
            return true;
    }
    return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_ENDBR64;
}

static const char *check_replacement(const struct function_window *window,
                                     const struct replacement *replacement, struct decoded *decoded) {
    if (!find_instruction(window, replacement->address, decoded) ||
        decoded->instruction.length != replacement->size)
        return "a replacement is not exactly one instruction";
    if ((replacement->jump_size != 2 && replacement->jump_size != 5) ||
        replacement->jump_size > replacement->size)
        return "a jump does not fit in its instruction";
    if (replacement->address / 64 != (replacement->address + replacement->jump_size - 1) / 64)
        return "a jump crosses a cache line";
    return NULL;
}

static const char *check_relays(const struct function_window *window, const struct plan *plan) {
    uintptr_t jump_address = plan->patch_point.address;
    for (size_t i = 0; i < plan->relay_count; i++) {
        const struct replacement *relay = &plan->relays[i];
        struct decoded decoded;
        const char *violation = check_replacement(window, relay, &decoded);
        if (violation)
            return violation;
        if (relay->jump_size == 2 ? decoded.instruction.mnemonic != ZYDIS_MNEMONIC_NOP
                                  : is_position_dependent(&decoded))
            return "a relay's original effect is not preserved";
        if (relay->size - relay->jump_size < (i + 1 == plan->relay_count ? 5 : 2))
            return "a relay jump does not fit in its instruction";
        if (get_relay_jump_address(relay) - (jump_address + 2) + 128 > 255)
            return "a relay jump is out of short jump range";
        for (size_t other = 0; other < i; other++)
            if (plan->relays[other].address == relay->address)
                return "a relay is used twice";
        if (relay->address == plan->patch_point.address)
            return "the patch point is also a relay";
        jump_address = get_relay_jump_address(relay);
    }
    return NULL;
}

const char *check_plan(const struct function_window *window, const struct plan *plan) {
    struct decoded decoded;
    const char *violation = check_replacement(window, &plan->patch_point, &decoded);
    if (violation)
        return violation;
    if ((plan->patch_point.jump_size == 5) != (plan->relay_count == 0) || plan->relay_count > PLAN_MAX_RELAYS)
        return "the patch point does not lead to a near jump";
    if (plan->site - plan->patch_point.address > PLAN_MAX_COPY_SIZE)
        return "the copy exceeds PLAN_MAX_COPY_SIZE";

    uintptr_t address = plan->patch_point.address;
    for (; address < plan->site; address += decoded.instruction.length)
        if (!decode_in_function(&window->containing, address, &decoded) || is_position_dependent(&decoded))
            return "a copied instruction is not relocatable";
    if (address != plan->site || !decode_in_function(&window->containing, address, &decoded) ||
        decoded.instruction.mnemonic != ZYDIS_MNEMONIC_SYSCALL)
        return "the site is not a syscall";
    return check_relays(window, plan);
}
