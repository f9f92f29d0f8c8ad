// The output of `goro top` for a pipe or a file.
#pragma once

#include "preload/cli/top/sample.h"

// Writes the scheduler's statistics, and the ten threads that used the most CPU time in the interval.
void top_write_plain(struct output *out, const struct top_sample *sample);
