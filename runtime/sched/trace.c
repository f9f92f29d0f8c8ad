#include "runtime/sched/trace.h"

#include "runtime/sched/p.h"

PER_PROCESS struct trace_log trace_log;

void trace_start(const struct trace_config *config) {
    trace_log.config = *config;
    trace_log.is_on = true;
}

void trace_stop(void) {
    trace_log.is_on = false;
}

static bool can_append(const struct m *self, const struct trace_block *block) {
    const struct trace_config *config = &trace_log.config;
    return block && block->m_plus_one == self->id + 1 && load_relaxed(&block->count) < TRACE_BLOCK_EVENTS &&
           (!config->is_ring || load_relaxed(&config->buffer->claimed) - block->sequence <=
                                    trace_get_max_block_age(config->capacity));
}

// Returns NULL if the buffer is full.
static struct trace_block *claim_block(const struct m *self) {
    const struct trace_config *config = &trace_log.config;
    uint64_t limit = config->is_ring ? UINT64_MAX : config->capacity;
    uint64_t sequence = config->buffer->claimed < limit ? config->buffer->claimed++ : limit;
    if (sequence >= limit)
        return NULL;
    struct trace_block *block = &config->buffer->blocks[sequence % config->capacity];
    block->count = 0;
    block->m_plus_one = self->id + 1;
    block->sequence = sequence;
    return block;
}

static void append_event(const struct m *self, enum trace_kind kind, const struct g *g, uint32_t value) {
    struct trace_block *block = self->trace_block;
    const struct p *p = load_relaxed(&self->ownership.p);
    uint32_t count = load_relaxed(&block->count) % TRACE_BLOCK_EVENTS;
    block->events[count] = (struct trace_event){
        .time = clock_now(),
        .g = g ? trace_log.config.identify(g) : 0,
        .slot = g ? g->slot : 0,
        .value = value,
        .kind = (uint16_t)kind,
        .p = p ? (uint16_t)p->id : TRACE_NO_P,
    };
    store_release(&block->count, count + 1);
}

COLD void trace_record(struct m *self, enum trace_kind kind, const struct g *g, uint32_t value) {
    atomic_thread_fence(memory_order_acquire);
    if (!can_append(self, self->trace_block)) {
        self->trace_block = claim_block(self);
        if (!self->trace_block) {
            trace_log.config.buffer->dropped++;
            return;
        }
        const struct g *running_g = load_relaxed(&self->g);
        if (kind == TRACE_G_STOP)
            append_event(self, TRACE_G_RUNNING, g, 0);
        else if (kind != TRACE_G_RUN && running_g && load_relaxed(&running_g->m) == self)
            append_event(self, TRACE_G_RUNNING, running_g, 0);
    }
    if (kind == TRACE_G_STOP || kind == TRACE_WAKE)
        value = trace_log.config.describe_wait(g);
    else if (kind == TRACE_SYSCALL_END)
        value = (uint32_t)load_relaxed(&self->call.number);
    append_event(self, kind, g, value);
}

void trace_record_name(struct m *self, const struct g *g, const char *name) {
    for (unsigned i = 0; i < TRACE_NAME_WORDS; i++) {
        uint32_t word;
        __builtin_memcpy(&word, name + i * sizeof word, sizeof word);
        trace(self, TRACE_NAME + i, g, word);
    }
}
