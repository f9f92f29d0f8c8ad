#include "preload/trace/trace_export.h"

#include "preload/trace/scheduler_tracks.h"
#include "preload/trace/thread_tracks.h"
#include "preload/trace/trace_iterator.h"

// The kernel's PID_MAX_LIMIT. Another process's buffer may hold any value.
enum { MAX_M_ID = 1 << 22 };

// The start of the workspace. The arrays follow it.
struct exporter {
    struct trace_json json;
    struct scheduler_tracks scheduler;
    struct thread_tracks threads;
    struct m_occupant *occupants;
    struct trace_cursor *heap;
};

static void measure_block(struct trace_dimensions *dimensions, const struct trace_block *block,
                          int64_t end_time) {
    if (block->m_plus_one <= MAX_M_ID)
        dimensions->m_id_limit = MAX(dimensions->m_id_limit, block->m_plus_one);
    const struct trace_event *end = block->events + trace_get_event_count(block);
    for (const struct trace_event *event = block->events; event < end && event->time <= end_time; event++) {
        if (event->slot < G_SLOT_LIMIT)
            dimensions->slot_limit = MAX(dimensions->slot_limit, event->slot + 1);
        dimensions->last_event_time = MAX(dimensions->last_event_time, event->time);
        dimensions->handoff_count += event->kind == TRACE_HANDOFF;
        dimensions->handoff_count -= event->kind == TRACE_HANDOFF_FAILED;
    }
}

struct trace_dimensions trace_export_measure(const struct trace_source *source) {
    struct trace_dimensions dimensions = {.m_id_limit = 1, .slot_limit = 1};
    for (uint32_t i = 0; i < source->block_count; i++)
        measure_block(&dimensions, &source->blocks[i], source->end_time);
    for (size_t i = 0; i < source->thread_count; i++)
        dimensions.slot_limit = MAX(dimensions.slot_limit, source->threads[i].slot + 1);
    dimensions.workspace_bytes =
        sizeof(struct exporter) +
        dimensions.m_id_limit * (sizeof(struct m_track_state) + sizeof(struct m_occupant)) +
        dimensions.slot_limit * sizeof(struct thread_track) +
        (source->block_count + 1) * sizeof(struct trace_cursor);
    return dimensions;
}

static void init_exporter(struct exporter *exporter, struct output *out, const struct trace_source *source,
                          const struct trace_dimensions *dimensions) {
    exporter->json = (struct trace_json){out, source->start_time};
    exporter->scheduler.json = &exporter->json;
    exporter->scheduler.m_id_limit = dimensions->m_id_limit;
    exporter->scheduler.ms = (void *)(exporter + 1);
    exporter->occupants = (void *)(exporter->scheduler.ms + dimensions->m_id_limit);
    exporter->threads = (struct thread_tracks){&exporter->json, source,
                                               (void *)(exporter->occupants + dimensions->m_id_limit),
                                               dimensions->slot_limit};
    exporter->heap = (void *)(exporter->threads.by_slot + dimensions->slot_limit);
}

static void write_header(struct output *out, int pid) {
    output_format(out, REPORT_PREFIX "%d,\n\"displayTimeUnit\":\"ns\",\n\"traceEvents\":[", pid);
    trace_json_write_group_name(out, GROUP_PS, "Ps");
    trace_json_write_group_name(out, GROUP_MS, "Ms");
    trace_json_write_group_name(out, GROUP_THREADS, "Threads");
}

static void write_footer(struct output *out, uint64_t handoffs, uint64_t dropped_count) {
    output_format(out, "\n],\n\"otherData\":{\"handoffs\":%lu,\"dropped_events\":%lu}\n}\n", handoffs,
                  dropped_count);
}

static void write_events(struct exporter *exporter, const struct trace_source *source) {
    struct trace_iterator iterator = trace_iterator_open(source, exporter->heap);
    struct trace_event event = {.time = source->start_time};
    uint32_t m_id;
    for (const struct trace_event *next;
         !exporter->json.out->error && (next = trace_iterator_next(&iterator, &m_id));) {
        if (m_id >= exporter->scheduler.m_id_limit)
            continue;
        int64_t previous_time = event.time;
        event = *next;
        event.time = MAX(event.time, previous_time);
        scheduler_tracks_add_event(&exporter->scheduler, m_id, &event);
        thread_tracks_add_event(&exporter->threads, &exporter->occupants[m_id], &event);
    }
    // If events were dropped, the end times of the open slices are unknown.
    scheduler_tracks_finish(&exporter->scheduler, source->dropped_count ? 0 : source->end_time);
    thread_tracks_finish(&exporter->threads, source->dropped_count ? event.time + 1 : source->end_time);
    if (source->dropped_count) {
        trace_json_begin_instant(&exporter->json, "dropped", scheduler_tracks_get_m(&exporter->scheduler, 0),
                                 event.time);
        output_format(exporter->json.out, "\"s\":\"g\",\"name\":\"trace full: %lu events dropped\"}",
                      source->dropped_count);
    }
}

void trace_export_write(struct output *out, const struct trace_source *source,
                        const struct trace_dimensions *dimensions, void *workspace) {
    struct exporter *exporter = workspace;
    init_exporter(exporter, out, source, dimensions);
    write_header(out, source->pid);
    write_events(exporter, source);
    write_footer(out, exporter->scheduler.handoffs, source->dropped_count);
}

void trace_export_write_empty(struct output *out, int pid) {
    write_header(out, pid);
    write_footer(out, 0, 0);
}
