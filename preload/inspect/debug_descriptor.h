// The exported symbol through which the CLI locates the runtime's structures in another process.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DEBUG_DESCRIPTOR_SYMBOL "goro_debug_descriptor"

// The library and the CLI put one of these before a fallback reason on stderr.
#define FALLBACK_MESSAGE_PREFIX "running on native threads: "
#define STRICT_FAILURE_MESSAGE_PREFIX "cannot run, and GORO_STRICT is set: "

// The exit status that replaces a native fallback under GORO_STRICT.
enum { EXIT_REFUSED = 125 };

// Why the process uses native threads.
enum fallback_code {
    FALLBACK_NONE,
    FALLBACK_DISABLED,
    FALLBACK_UNSUPPORTED_PROGRAM,
    FALLBACK_UNSUPPORTED_CPU,
    FALLBACK_SECCOMP_FILTER,
    FALLBACK_NO_PROCFS,
    FALLBACK_PATCHER_FAILED,
    FALLBACK_CODE_NOT_WRITABLE,
    FALLBACK_NO_SYSCALL_DISPATCH,
    FALLBACK_RUNTIME_FAILED,
    FALLBACK_CODE_COUNT,
};

struct activation_state {
    int64_t start_time; // monotonic
    enum fallback_code fallback_code;
    char fallback_reason[160]; // empty unless `fallback_code` is set
};
extern struct activation_state activation_state;

struct debug_descriptor {
    char version[32];    // the first member in every version
    uint32_t layout[96]; // see debug_layout.h
    const bool *is_running;
    const struct activation_state *activation_state;
    const struct g_table *g_table;
    const struct threads *threads;
    const struct m_table *m_table;
    const struct group_table *group_table;
    const struct trap_log *traps;
    const struct kernel_mode *kernel_mode;
    struct recorder_control *recorder_control;
};
extern const struct debug_descriptor goro_debug_descriptor;
