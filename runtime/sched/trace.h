// Scheduler events, kept in bounded memory. Each M fills one block at a time. When the blocks run out,
// further events are only counted, unless the buffer is a ring, in which the oldest block is reused.
//
// Another process may map the buffer, and may zero it once tracing has stopped. An M therefore checks at each
// event that its block is still its own.
#pragma once

#include "runtime/core/g.h"

enum trace_kind {
    TRACE_G_RUN = 1,
    TRACE_G_STOP, // value: by `describe_wait`
    TRACE_WAKE,   // value: by `describe_wait`
    TRACE_PREEMPT,
    TRACE_STEAL,          // value: the victim P
    TRACE_SYSCALL,        // value: its number
    TRACE_SYSCALL_END,    // value: its number
    TRACE_HANDOFF,        // value: the syscall's number, and the P above 16 bits
    TRACE_HANDOFF_FAILED, // value: the P; there was no M for it, so the last TRACE_HANDOFF did not happen
    TRACE_HANDOFF_TAKEN,
    TRACE_G_RUNNING, // starts a block, for a reader that lacks the G's TRACE_G_RUN
    TRACE_NAME,      // TRACE_NAME + i; value: word i of the name of a G that is about to exit
};

enum { TRACE_NO_P = UINT16_MAX, TRACE_BLOCK_EVENTS = 170, TRACE_NAME_WORDS = 4 };

struct trace_event {
    int64_t time;
    uint32_t g; // by `identify`, or 0
    uint32_t slot;
    uint32_t value;
    uint16_t kind, p;
};

struct trace_block {
    uint32_t m_plus_one;
    _Atomic uint32_t count;
    uint64_t sequence; // the value of `claimed` with which it was claimed
    struct trace_event events[TRACE_BLOCK_EVENTS];
};

struct trace_buffer {
    _Atomic uint64_t claimed; // blocks; may exceed the capacity
    _Atomic uint64_t dropped;
    struct trace_block blocks[];
};

static inline uint32_t trace_get_capacity(size_t bytes) {
    return (uint32_t)((bytes - sizeof(struct trace_buffer)) / sizeof(struct trace_block));
}

// In a ring, an M abandons its block once this many later ones have been claimed. So it never writes to a
// block that is being reused, and no event that is newer than that many blocks after the oldest is missing.
static inline uint32_t trace_get_max_block_age(uint32_t capacity) {
    return capacity / 8;
}

struct trace_config {
    struct trace_buffer *buffer; // zeroed, and never unmapped
    uint32_t capacity;           // in blocks
    bool is_ring;
    uint32_t (*identify)(const struct g *g);
    uint32_t (*describe_wait)(const struct g *g);
};

struct trace_log {
    _Atomic bool is_on;
    struct trace_config config;
};
extern struct trace_log trace_log;

void trace_start(const struct trace_config *config);

// Ms may still complete the events that they have begun to record.
void trace_stop(void);

void trace_record(struct m *self, enum trace_kind kind, const struct g *g, uint32_t value);

static inline void trace(struct m *self, enum trace_kind kind, const struct g *g, uint32_t value) {
    if (unlikely(load_relaxed(&trace_log.is_on)))
        trace_record(self, kind, g, value);
}

// `name` has TRACE_NAME_WORDS words, and may be unaligned.
void trace_record_name(struct m *self, const struct g *g, const char *name);
