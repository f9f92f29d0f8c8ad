// The input of the trace exporter, from this process or from another.
#pragma once

#include "preload/inspect/state_reader.h"
#include "preload/inspect/wait_kind.h"

// The value of a TRACE_G_STOP or TRACE_WAKE is one of these, or the result of trace_encode_wait.
enum { TRACE_NO_WAIT, TRACE_EXITED };

uint32_t trace_encode_wait(struct wait_summary wait);
enum wait_kind trace_get_wait_kind(uint32_t encoded_wait);

// Describes the result of trace_encode_wait, such as "mutex" or "read fd 5".
struct wait_text {
    char text[48];
};
struct wait_text trace_describe_wait(uint32_t encoded_wait);

// A live thread at the end of the trace. The events have no names for these, and may not mention them at all.
struct trace_thread {
    uint32_t tid, slot;
    enum g_state state;
    uint32_t wait; // as for TRACE_G_STOP
    struct thread_name name;
};

// Reads the first live thread at or after index `*slot`, as state_read_next_goroutine does.
bool trace_read_next_thread(const struct state_reader *reader, uint32_t *slot, struct trace_thread *thread);

struct trace_source {
    int pid;
    const struct trace_block *blocks;
    uint32_t block_count;
    int64_t start_time, end_time; // events outside this interval are not shown
    uint64_t dropped_count;       // of events after the buffer was full
    const struct trace_thread *threads;
    size_t thread_count;
    struct thread_name default_name;
};

// Fills the members of a source that come from `buffer`, which has `capacity` blocks. If it is a ring that
// has wrapped around, `start_time` advances to the first time from which no event is missing.
void trace_source_set_buffer(struct trace_source *source, const struct trace_buffer *buffer,
                             uint32_t capacity, bool is_ring);

static inline uint32_t trace_get_event_count(const struct trace_block *block) {
    uint32_t count = load_acquire(&block->count);
    return MIN(count, TRACE_BLOCK_EVENTS);
}
