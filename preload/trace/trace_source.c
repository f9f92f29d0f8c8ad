#include "preload/trace/trace_source.h"

// An encoded wait has, from the lowest bit: 2 bits that hold 2, the kind, the syscall and the descriptor.
enum { WAIT_TAG = 2, KIND_SHIFT = 2, NUMBER_SHIFT = 5, FD_SHIFT = 14 };
enum { KIND_LIMIT = 1 << 3, NUMBER_LIMIT = 1 << 9, FD_LIMIT = 1 << 18 };

uint32_t trace_encode_wait(struct wait_summary wait) {
    uint32_t fd = (uint32_t)wait.object;
    uint32_t kind = wait.kind == WAIT_DESCRIPTOR && fd >= FD_LIMIT ? WAIT_SYSCALL : wait.kind;
    return WAIT_TAG | kind << KIND_SHIFT | MIN((uint32_t)wait.number, NUMBER_LIMIT - 1) << NUMBER_SHIFT |
           fd << FD_SHIFT;
}

enum wait_kind trace_get_wait_kind(uint32_t encoded_wait) {
    return (encoded_wait >> KIND_SHIFT) % KIND_LIMIT;
}

struct wait_text trace_describe_wait(uint32_t encoded_wait) {
    struct wait_text result;
    struct string_buffer text = string_buffer_wrap(result.text, sizeof result.text);
    enum wait_kind kind = trace_get_wait_kind(encoded_wait);
    string_buffer_append(&text, wait_get_name(kind, (encoded_wait >> NUMBER_SHIFT) % NUMBER_LIMIT).text);
    if (kind == WAIT_DESCRIPTOR)
        string_buffer_append_format(&text, " fd %u", encoded_wait >> FD_SHIFT);
    return result;
}

bool trace_read_next_thread(const struct state_reader *reader, uint32_t *slot, struct trace_thread *thread) {
    struct goroutine g;
    if (!state_read_next_goroutine(reader, slot, &g))
        return false;
    *thread = (struct trace_thread){
        .tid = (uint32_t)g.thread.tid,
        .slot = *slot - 1,
        .state = g.state,
        .wait = trace_encode_wait(wait_summarize(thread_get_frame(&g.thread))),
        .name = state_read_thread_name(reader, &g.thread),
    };
    return true;
}

void trace_source_set_buffer(struct trace_source *source, const struct trace_buffer *buffer,
                             uint32_t capacity, bool is_ring) {
    uint64_t claimed = buffer->claimed;
    source->blocks = buffer->blocks;
    source->block_count = (uint32_t)MIN(claimed, capacity);
    source->dropped_count = buffer->dropped;
    if (is_ring && claimed > capacity) {
        const struct trace_block *block =
            &buffer->blocks[(claimed + trace_get_max_block_age(capacity)) % capacity];
        source->start_time = MAX(source->start_time, block->events[0].time);
    }
}
