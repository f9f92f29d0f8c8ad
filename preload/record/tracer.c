#include "preload/record/tracer.h"

#include "preload/trace/trace_source.h"

static uint32_t get_tid(const struct g *g) {
    return (uint32_t)((const struct thread *)g)->tid;
}

static uint32_t describe_wait(const struct g *g) {
    const struct thread *t = (const struct thread *)g;
    if (!load_relaxed(&t->is_alive))
        return TRACE_EXITED;
    return t->resume ? trace_encode_wait(wait_summarize(thread_get_frame(t))) : TRACE_NO_WAIT;
}

void tracer_start(void *buffer, size_t size, bool is_ring) {
    trace_start(&(struct trace_config){buffer, trace_get_capacity(size), is_ring, get_tid, describe_wait});
}
