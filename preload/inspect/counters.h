// Collects the counters that goro_read_counters returns.
#pragma once

#include "preload/include/goro.h"

// Fills every field except `size` and `procs`. Takes no lock, and uses little of the caller's stack.
struct goro_counters counters_collect(void);
