#include "preload/patch/x86_64/decode.h"

#include <Zydis/Zydis.h>

static enum instruction_kind classify_instruction(const ZydisDecodedInstruction *decoded) {
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return decoded->length == SYSCALL_SIZE ? INSTRUCTION_SYSCALL : INSTRUCTION_POSITION_DEPENDENT;
    case ZYDIS_MNEMONIC_INT3:
        return INSTRUCTION_BREAKPOINT;
    case ZYDIS_MNEMONIC_NOP:
        // The other encodings are hints, which may have an effect on a newer processor.
        return decoded->opcode == 0x1f || decoded->opcode == OPCODE_NOP ? INSTRUCTION_NOP
                                                                        : INSTRUCTION_POSITION_DEPENDENT;
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return INSTRUCTION_TERMINATOR;
    default:
        break;
    }
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_CET:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return INSTRUCTION_POSITION_DEPENDENT;
    default:
        return decoded->raw.imm[0].is_relative ? INSTRUCTION_POSITION_DEPENDENT : INSTRUCTION_RELOCATABLE;
    }
}

bool decode_instruction(const uint8_t *bytes, size_t available_size, struct instruction *instruction) {
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, available_size, &decoded)))
        return false;

    *instruction = (struct instruction){.kind = classify_instruction(&decoded), .size = decoded.length};
    if (decoded.raw.imm[0].is_relative) {
        instruction->is_direct_branch = true;
        instruction->branch_displacement = (int32_t)decoded.raw.imm[0].value.s;
    }
    bool is_rip_relative = (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) && decoded.raw.modrm.mod == 0 &&
                           decoded.raw.modrm.rm == 5;
    if (is_rip_relative && instruction->kind == INSTRUCTION_RELOCATABLE) {
        if (decoded.address_width == 64 && decoded.raw.disp.size == 32)
            instruction->rip_displacement_offset = decoded.raw.disp.offset;
        else
            instruction->kind = INSTRUCTION_POSITION_DEPENDENT;
    }
    return true;
}
