// Writes a trace as Chrome trace JSON, which Perfetto reads.
#pragma once

#include "preload/inspect/output.h"
#include "preload/trace/trace_source.h"

struct trace_dimensions {
    uint32_t m_id_limit, slot_limit;
    int64_t last_event_time;
    uint64_t handoff_count; // of the successful ones, up to the source's `end_time`
    size_t workspace_bytes;
};

struct trace_dimensions trace_export_measure(const struct trace_source *source);

// `workspace` is zeroed memory of `workspace_bytes`.
void trace_export_write(struct output *out, const struct trace_source *source,
                        const struct trace_dimensions *dimensions, void *workspace);

// Writes a valid trace with no events.
void trace_export_write_empty(struct output *out, int pid);
