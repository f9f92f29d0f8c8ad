// A track for each of the program's threads, with a slice per state and an arrow from each waker.
#pragma once

#include "preload/trace/trace_json.h"
#include "preload/trace/trace_source.h"

struct thread_track {
    uint32_t tid; // 0 if the slot has no thread
    bool has_state, has_name, has_slices, was_slot_used;
    enum g_state state;
    uint32_t wait; // the result of trace_encode_wait, for G_WAITING and G_SYSCALL
    int64_t state_start_time;
    uint32_t waker_tid; // of the latest wake-up, until the thread runs; or 0
    int64_t wake_time;
    struct thread_name name;
};

struct thread_tracks {
    struct trace_json *json;
    const struct trace_source *source;
    struct thread_track *by_slot; // zeroed at first
    uint32_t slot_limit;
};

// The thread that an M is running, or that has just exited on it. `tid` is 0 if there is none.
struct m_occupant {
    uint32_t tid, slot;
    int64_t exit_time; // 0 while it is running
};

// `occupant` belongs to the event's M, and is updated.
void thread_tracks_add_event(struct thread_tracks *tracks, struct m_occupant *occupant,
                             const struct trace_event *event);

// Ends the open slices at `end_time`, and adds the source's live threads.
void thread_tracks_finish(struct thread_tracks *tracks, int64_t end_time);
