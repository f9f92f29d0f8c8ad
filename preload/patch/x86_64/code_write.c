#include "preload/patch/x86_64/code_write.h"

#include "preload/patch/x86_64/decode.h"
#include "runtime/arch/arch.h"
#include "runtime/base/base.h"

#include <linux/membarrier.h>
#include <string.h>

bool code_write_init(void) {
    return SYS(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) == 0;
}

static bool sync_cores(void) {
    return SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) == 0;
}

void encode_jump(uint8_t *bytes, size_t size, uintptr_t address, uintptr_t target) {
    ASSERT(size == SHORT_JUMP_SIZE || size == NEAR_JUMP_SIZE);
    uintptr_t displacement = target - address - size;
    bytes[0] = size == SHORT_JUMP_SIZE ? OPCODE_SHORT_JUMP : OPCODE_NEAR_JUMP;
    memcpy(bytes + 1, &displacement, size - 1);
}

// Exchanges one unaligned word, which is atomic because the word is within a cache line.
static void store_atomically(uintptr_t address, const uint8_t *bytes, size_t size) {
    ASSERT(address % CACHE_LINE_SIZE + size <= CACHE_LINE_SIZE);
    uint64_t word;
    uintptr_t last_word_address = address - address % CACHE_LINE_SIZE + CACHE_LINE_SIZE - sizeof word;
    uintptr_t word_address = MIN(address, last_word_address);
    memcpy(&word, (const void *)word_address, sizeof word);
    memcpy((uint8_t *)&word + (address - word_address), bytes, size);
    __asm__ volatile("xchgq %0, (%1)" : "+r"(word) : "r"(word_address) : "memory");
}

bool replace_instruction(const struct replacement *replacement, const uint8_t *bytes) {
    uint8_t *code = (uint8_t *)replacement->address;
    size_t jump_size = replacement->jump_size;
    // A debugger that has set a breakpoint since the plan was made will restore the old first byte.
    if (!sync_cores() || code[0] == OPCODE_BREAKPOINT)
        return false;
    store_atomically(replacement->address, bytes, jump_size);
    if (jump_size == replacement->size)
        return true;

    // The remaining bytes may change once no core can be fetching the old instruction.
    if (!sync_cores())
        return false;
    memcpy(code + jump_size, bytes + jump_size, replacement->size - jump_size);
    return true;
}
