// A hash table of the sites that the patcher has tried to patch, and of the relay jumps that it has
// installed. All of it is async-signal-safe. Records are in static storage, so a pointer to one is always
// valid, but a removed record may be reused for another address.
#pragma once

#include "preload/patch/elf_object.h"

#include <stdatomic.h>

struct site_record {
    atomic_uintptr_t address;
    atomic_uint trap_count;        // since the site was added
    atomic_int patch_point_offset; // from a relay jump to the patch point that leads to it; 0 for a site
};

// These three take no lock.

// Returns NULL if `address` has no record.
struct site_record *site_table_find(uintptr_t address);

// Returns false only if no record is in [start, end).
bool site_table_may_overlap(uintptr_t start, uintptr_t end);

// Counts a trap at `site` without adding a record, and returns whether the count has reached `threshold`.
// Sites with equal hashes share a counter, so it may return true early.
bool site_table_count_trap(uintptr_t site, uint8_t threshold);

// These two require patch_lock.

// Adds or resets the record for `address`, which is in `object`. Returns false if the table is full.
bool site_table_add(const struct elf_object *object, uintptr_t address, int patch_point_offset);

void site_table_remove_range(uintptr_t start, uintptr_t end);
