// The hash function of the patcher's tables.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Fibonacci hashing. Returns an index of `bit_count` bits, from 1 to 64.
static inline size_t hash_address(uintptr_t address, unsigned bit_count) {
    return address * 0x9e3779b97f4a7c15 >> (64 - bit_count);
}
