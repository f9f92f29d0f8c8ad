// The code that a plan for one syscall site may read and replace.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct function {
    const uint8_t *bytes; // borrowed; equal to `address` except in tests
    uintptr_t address;
    size_t size;   // according to the unwind information
    size_t extent; // up to the next function; at least `size`, or 0 if the function is absent
};

// The function that contains a site, and the two that are adjacent to it in memory.
struct function_window {
    struct function previous;
    struct function containing;
    struct function next;
};
