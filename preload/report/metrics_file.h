// The file named by GORO_METRICS, which a collector may read at any time.
//
// Each version is written to a hidden file in the same directory, and renamed. The directory stays open from
// the first write, so the program may chroot. Each version is locked before it is renamed, so that other
// processes always find the file in use.
#pragma once

#include "preload/inspect/summary.h"
#include "preload/report/report_file.h"

// Replaces the open `file`, or appends to it if it is a stream. `out` is only a buffer. Returns 0, or a
// negative errno with the previous version in place.
long metrics_file_write(struct report_file *file, struct output *out, const struct summary *summary);
