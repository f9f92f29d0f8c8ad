// The file named by GORO_STATS, GORO_TRACE or GORO_METRICS.
//
// Child processes inherit the setting. To protect its report, each process holds a lock on its file, and one
// that finds the file locked appends ".PID" to the name.
#pragma once

#include <limits.h>

#include "preload/inspect/output.h"

struct report_file {
    char path[PATH_MAX];
    int fd;           // or -1
    int directory_fd; // or -1; see metrics_file.h
    bool is_stream;   // cannot be truncated, so it receives only the final report
    bool has_pid_in_name;
};

// Sets the path from `setting`: expands %p and %%, and prefixes a relative path with `directory`. Returns 0
// or a negative errno.
long report_file_init(struct report_file *file, const char *setting, const char *directory, int pid);

// Returns 0 or a negative errno, which is -EWOULDBLOCK if another process holds the lock.
long report_file_open(struct report_file *file);

// Opens the file, or PATH.PID if the file is locked or `is_reserved` is set. Returns 0 or a negative errno.
long report_file_claim(struct report_file *file, int pid, bool is_reserved);

// Whether the file holds a report for `pid`, written before an exec.
bool report_file_has_pid(const struct report_file *file, int pid);

// Discards the previous report, unless the file is a stream, and directs `out` to the file.
void report_file_truncate(const struct report_file *file, struct output *out);

// Flushes `out`, and returns its error. A report that could not be written in full is discarded, since
// Perfetto would open a part of a trace as if it were whole.
long report_file_finish(const struct report_file *file, struct output *out);

void report_file_close(struct report_file *file);
