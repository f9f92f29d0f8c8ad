// The service M that writes reports. It exists only if a report or schedtrace is enabled.
//
// It opens the files at start-up, in a private descriptor table. They are therefore invisible to the program,
// which may chdir, chroot, drop privileges or close every descriptor. A slow reader blocks no other M.
#pragma once

#include "preload/report/report_set.h"

struct writer_config {
    struct report_set *reports;
    int64_t schedtrace_interval_ns; // 0 disables schedtrace
    bool is_fork_child;             // of a process that has claimed the files
    int64_t metrics_interval_ns;
};

// Whether the program's seccomp filters allow the syscalls for start-up, and for writing.
bool writer_is_allowed_to_start(void);
bool writer_is_allowed_to_write(void);

// Waits until the files are open. Returns false if the M cannot be started.
bool writer_start(struct m *self, struct writer_config config);

// Waits until the final reports are written, or the writer has made no progress for WRITE_TIMEOUT_NS. May be
// called repeatedly, as after a failed exec, and concurrently.
void writer_write_final_reports(void);
