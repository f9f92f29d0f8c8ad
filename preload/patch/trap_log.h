// Counts the traps at sites that the patcher has failed to patch, or never patches.
#pragma once

#include "runtime/base/base.h"

enum {
    TRAP_SITE_BITS = 7,
    TRAP_SITES = 1 << TRAP_SITE_BITS,
    TRAP_OBJECT_BYTES = 40,
    // A site with fewer traps may have been reached by other threads while it was being patched.
    MIN_REPORTED_TRAP_COUNT = 8,
};

struct trap_site {
    _Atomic uintptr_t address; // 0 if the element is unused
    _Atomic uint64_t count;
    uintptr_t offset;               // from the object's load bias; equal to `address` for generated code
    char object[TRAP_OBJECT_BYTES]; // the object's base name, truncated; empty for generated code
};

struct trap_log {
    _Atomic uint64_t count; // includes traps at sites that did not fit in `sites`
    struct trap_site sites[TRAP_SITES];
};
extern struct trap_log trap_log;

// Lock-free and async-signal-safe.
void trap_log_add(uintptr_t address);
