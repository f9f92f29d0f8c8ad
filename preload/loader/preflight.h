// Checks, before activation, that the process can run under goro.
#pragma once

#include "preload/inspect/debug_descriptor.h"
#include "preload/loader/loaded_objects.h"

// Success if `code` is FALLBACK_NONE.
struct activation_error {
    enum fallback_code code;
    const char *description;
    const char *operation; // the syscall that failed, or NULL
    long result;           // its negative errno
};

// The Go runtime has its own scheduler, and makes syscalls on stacks that it manages itself.
bool preflight_is_go_program(struct loaded_object_features features);

// `result` is -ENOMEM if the process lacks the address space or the mappings that activation needs.
struct activation_error preflight_check(struct loaded_object_features features);
