#include "preload/trace/trace_json.h"

void trace_json_write_group_name(struct output *out, enum track_group group, const char *name) {
    output_format(out, "%s\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":\"%s\"}}",
                  group == GROUP_PS ? "" : ",", group, name);
}

void trace_json_write_track_name(struct trace_json *json, struct track track, const char *name,
                                 unsigned long id) {
    char text[64];
    struct string_buffer full_name = string_buffer_wrap(text, sizeof text);
    string_buffer_append_format(&full_name, "%s %lu", name, id);
    output_format(json->out,
                  ",\n{\"ph\":\"M\",\"pid\":%lu,\"tid\":%lu,\"name\":\"thread_name\",\"args\":{\"name\":",
                  track.group, track.tid);
    output_json_string(json->out, text);
    output_format(json->out, "}}");
}

static void write_microseconds(struct output *out, const char *key, int64_t nanoseconds) {
    uint64_t value = (uint64_t)MAX(nanoseconds, 0);
    output_format(out, "\"%s\":%lu.%03lu,", key, value / MICROSECOND, value % MICROSECOND);
}

static void begin_event(struct trace_json *json, const char *phase, const char *category, struct track track,
                        int64_t time) {
    output_format(json->out, ",\n{\"ph\":\"%s\",\"cat\":\"%s\",\"pid\":%lu,\"tid\":%lu,", phase, category,
                  track.group, track.tid);
    write_microseconds(json->out, "ts", time - json->start_time);
}

void trace_json_begin_instant(struct trace_json *json, const char *category, struct track track,
                              int64_t time) {
    begin_event(json, "i", category, track, time);
}

void trace_json_begin_slice(struct trace_json *json, const char *category, struct track track,
                            int64_t start_time, int64_t end_time) {
    begin_event(json, "X", category, track, start_time);
    write_microseconds(json->out, "dur", end_time - start_time);
}

void trace_json_write_flow(struct trace_json *json, const char *category, const char *name,
                           struct flow_end from, struct flow_end to) {
    json->flow_count++;
    begin_event(json, "s", category, from.track, from.time);
    output_format(json->out, "\"name\":\"%s\",\"id\":%lu}", name, json->flow_count);
    begin_event(json, "f", category, to.track, to.time);
    output_format(json->out, "\"name\":\"%s\",\"id\":%lu,\"bp\":\"e\"}", name, json->flow_count);
}
