// A track for each P and each M.
#pragma once

#include "preload/trace/trace_json.h"

// A slice that has started and not ended. `start_time` is 0 if there is none. `value` is a tid or a syscall
// number.
struct open_slice {
    int64_t start_time;
    uint32_t value;
};

struct m_track_state {
    bool is_named;
    uint16_t p; // as of its last event
    int64_t last_event_time;
    int64_t compute_start_time; // 0 during a syscall
    struct open_slice g, syscall;
};

struct p_track_state {
    bool is_named;
    int64_t busy_until;
    struct open_slice handoff; // written only once no TRACE_HANDOFF_FAILED can follow
    uint32_t source_m_id;
};

// Zeroed at first, apart from `json`, `ms` and `m_id_limit`.
struct scheduler_tracks {
    struct trace_json *json;
    struct m_track_state *ms;
    uint32_t m_id_limit;
    uint64_t handoffs;
    struct p_track_state ps[MAX_P_COUNT];
};

// Names the track on first use.
struct track scheduler_tracks_get_m(struct scheduler_tracks *tracks, uint32_t m);

void scheduler_tracks_add_event(struct scheduler_tracks *tracks, uint32_t m_id,
                                const struct trace_event *event);

// Ends the open slices at `end_time`, or if that is 0, after the last event of each M.
void scheduler_tracks_finish(struct scheduler_tracks *tracks, int64_t end_time);
