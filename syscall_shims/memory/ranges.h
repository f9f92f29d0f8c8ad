// A set of address ranges, each with a value. Readers take no lock, and retry after a concurrent write.
#pragma once

#include "runtime/runtime.h"

struct range {
    uintptr_t start, end;
    void *value;
};

struct range_set {
    struct lock lock;         // writers hold it
    _Atomic uint32_t version; // odd during a change
    _Atomic uint32_t count;
    uint32_t capacity;
    struct range *_Atomic ranges; // highest first, since new mappings come lower; old arrays stay mapped
};

// Finds the highest range that overlaps [start, end).
bool ranges_find(const struct range_set *set, uintptr_t start, uintptr_t end, struct range *found);

// These need the lock, and return false, with nothing changed, if there is no memory. An added range
// replaces what it overlaps, in one step.
bool ranges_add(struct range_set *set, struct range range);
bool ranges_remove(struct range_set *set, uintptr_t start, uintptr_t end);
