#pragma once

#include "runtime/runtime.h"

// Starts recording scheduler events, with tids and wait reasons, into `size` zeroed bytes at `buffer`.
void tracer_start(void *buffer, size_t size, bool is_ring);
