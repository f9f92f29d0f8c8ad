#include "preload/report/trace_report.h"

#include "preload/record/tracer.h"
#include "preload/trace/trace_export.h"

static PER_PROCESS struct trace_buffer *buffer;

bool trace_report_start(size_t size) {
    struct g *main_g = &threads.main->g;
    buffer = pages_map(size);
    if (!buffer)
        return false;
    tracer_start(buffer, size, false);
    trace(main_g->m, TRACE_G_RUN, main_g, 0);
    return true;
}

bool trace_report_is_enabled(void) {
    return buffer;
}

uint64_t trace_report_get_dropped_count(void) {
    return buffer ? buffer->dropped : 0;
}

static struct trace_source get_source(int64_t end_time) {
    struct trace_source source = {.start_time = activation_state.start_time, .end_time = end_time};
    trace_source_set_buffer(&source, buffer, trace_log.config.capacity, false);
    return source;
}

uint64_t trace_report_count_handoffs(int64_t end_time) {
    const struct trace_source source = get_source(end_time);
    return trace_export_measure(&source).handoff_count;
}

static void export_source(struct output *out, const struct trace_source *source) {
    const struct trace_dimensions dimensions = trace_export_measure(source);
    void *workspace = pages_map(dimensions.workspace_bytes);
    if (!workspace) {
        out->error = -ENOMEM;
        return;
    }
    trace_export_write(out, source, &dimensions, workspace);
    pages_unmap(workspace, dimensions.workspace_bytes);
}

void trace_report_write(struct output *out, int pid, int64_t end_time, uint64_t dropped_count) {
    size_t max_thread_count = (size_t)g_table.slab_count * G_SLAB_SLOTS;
    struct trace_thread *live_threads = pages_map(max_thread_count * sizeof *live_threads);
    if (!live_threads) {
        out->error = -ENOMEM;
        return;
    }
    struct trace_source source = get_source(end_time);
    source.pid = pid;
    source.dropped_count = dropped_count;
    source.default_name = state_read_thread_name(&local_state_reader, &(struct thread){0});
    source.threads = live_threads;
    for (uint32_t slot = 0;
         source.thread_count < max_thread_count &&
         trace_read_next_thread(&local_state_reader, &slot, &live_threads[source.thread_count]);)
        source.thread_count++;
    export_source(out, &source);
    pages_unmap(live_threads, max_thread_count * sizeof *live_threads);
}
