// Merges the events of all Ms in order of time, using a min-heap with one cursor per block.
#pragma once

#include "preload/trace/trace_source.h"

struct trace_cursor {
    const struct trace_event *next, *end;
    uint32_t m_id;
};

struct trace_iterator {
    struct trace_cursor *heap;
    size_t count;
    int64_t end_time;
};

// `heap` has room for a cursor per block. Events after the source's `end_time` are omitted, since Ms may
// continue to record.
struct trace_iterator trace_iterator_open(const struct trace_source *source, struct trace_cursor *heap);

// Returns NULL at the end. Stores the id of the event's M in `*m_id`.
const struct trace_event *trace_iterator_next(struct trace_iterator *iterator, uint32_t *m_id);
