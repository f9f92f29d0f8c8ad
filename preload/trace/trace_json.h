// Writes single events of Chrome trace JSON.
#pragma once

#include "preload/inspect/output.h"

// The format groups tracks into processes and threads. The Ps, the Ms and the program's threads each form one
// process.
enum track_group { GROUP_PS = 1, GROUP_MS, GROUP_THREADS };

struct track {
    unsigned long group, tid;
};

struct trace_json {
    struct output *out;
    int64_t start_time;
    uint64_t flow_count;
};

void trace_json_write_group_name(struct output *out, enum track_group group, const char *name);

// Names the track "`name` `id`". `name` may be untrusted.
void trace_json_write_track_name(struct trace_json *json, struct track track, const char *name,
                                 unsigned long id);

// After these two, the caller adds the name and closes the object.
void trace_json_begin_instant(struct trace_json *json, const char *category, struct track track,
                              int64_t time);
void trace_json_begin_slice(struct trace_json *json, const char *category, struct track track,
                            int64_t start_time, int64_t end_time);

// Each end of a flow must lie in a slice.
struct flow_end {
    struct track track;
    int64_t time;
};
void trace_json_write_flow(struct trace_json *json, const char *category, const char *name,
                           struct flow_end from, struct flow_end to);
