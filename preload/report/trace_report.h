// The trace that GORO_TRACE asks for.
#pragma once

#include "preload/inspect/output.h"

// Starts recording into a buffer of `size` bytes. Call on the main thread. Returns false if there is no
// memory.
bool trace_report_start(size_t size);

bool trace_report_is_enabled(void);

// The number of events that did not fit.
uint64_t trace_report_get_dropped_count(void);

// The number of successful hand-offs up to the monotonic `end_time`.
uint64_t trace_report_count_handoffs(int64_t end_time);

// Writes the events up to the monotonic `end_time`, with `dropped_count` as the number that did not fit.
void trace_report_write(struct output *out, int pid, int64_t end_time, uint64_t dropped_count);
