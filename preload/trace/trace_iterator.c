#include "preload/trace/trace_iterator.h"

static void sift_down(struct trace_iterator *iterator, size_t index) {
    struct trace_cursor *heap = iterator->heap;
    const struct trace_cursor cursor = heap[index];
    for (size_t child; (child = 2 * index + 1) < iterator->count; index = child) {
        child += child + 1 < iterator->count && heap[child + 1].next->time < heap[child].next->time;
        if (cursor.next->time <= heap[child].next->time)
            break;
        heap[index] = heap[child];
    }
    heap[index] = cursor;
}

struct trace_iterator trace_iterator_open(const struct trace_source *source, struct trace_cursor *heap) {
    struct trace_iterator iterator = {.heap = heap, .end_time = source->end_time};
    for (const struct trace_block *block = source->blocks; block < source->blocks + source->block_count;
         block++) {
        uint32_t count = trace_get_event_count(block);
        if (count)
            heap[iterator.count++] =
                (struct trace_cursor){block->events, block->events + count, block->m_plus_one - 1};
    }
    for (size_t i = iterator.count / 2; i--;)
        sift_down(&iterator, i);
    return iterator;
}

const struct trace_event *trace_iterator_next(struct trace_iterator *iterator, uint32_t *m_id) {
    struct trace_cursor *first = iterator->heap;
    if (!iterator->count || first->next->time > iterator->end_time)
        return NULL;
    const struct trace_event *event = first->next++;
    *m_id = first->m_id;
    if (first->next == first->end)
        *first = iterator->heap[--iterator->count];
    sift_down(iterator, 0);
    return event;
}
