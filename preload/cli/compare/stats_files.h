// Collects the GORO_STATS files of all processes in one run.
#pragma once

#include <stdint.h>

// Sums over the processes that created threads.
struct run_counters {
    int64_t process_count, created_count, kernel_thread_count, switch_count, handoff_count, trap_count;
    int64_t locked_count;        // at exit
    char lock_reason[32];        // the most frequent in one process, or ""
    int64_t lock_reason_count;   // in that process
    char kernel_mode_reason[32]; // or ""
};

// Creates a temporary directory, which is removed at exit. Returns a value for GORO_STATS.
const char *stats_files_prepare(void);

struct run_counters stats_files_read(void);
