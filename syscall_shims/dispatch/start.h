// Starts the runtime and the shims.
#pragma once

#include "syscall_shims/core/hooks.h"
#include "syscall_shims/signals/actions.h"

struct shims_config {
    struct shims_hooks hooks;
    signal_handler *signal_handler;
    uintptr_t signal_restorer;
    uintptr_t syscall_function; // libc's syscall()
    int32_t slot_offset;
    clock_reader *read_clock;
    uint32_t p_count, max_m_count, disabled_heuristics; // as in runtime_config
};

enum shims_start_step {
    SHIMS_STEP_CHECK_STACK,
    SHIMS_STEP_READ_MAPPINGS,
    SHIMS_STEP_PREPARE_PATCHING,
    SHIMS_STEP_ENABLE_TRAP,
    SHIMS_STEP_START_RUNTIME,
};

struct shims_start_error {
    enum shims_start_step step;
    struct runtime_error cause; // zero if no syscall failed
};

// Makes the calling thread, which must be the process's only one, the main G. On failure it fills `error`,
// restores the process's state and returns false.
bool shims_start(const struct shims_config *config, struct shims_start_error *error);
