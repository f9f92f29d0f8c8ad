#include "preload/trace/scheduler_tracks.h"

#include "preload/inspect/names.h"

enum { FIRST_P_TID = 1000, FIRST_M_TID = 10000 };

static struct track get_p_track(struct scheduler_tracks *tracks, uint32_t p) {
    const struct track track = {GROUP_PS, FIRST_P_TID + p};
    if (!tracks->ps[p].is_named)
        trace_json_write_track_name(tracks->json, track, "P", p);
    tracks->ps[p].is_named = true;
    return track;
}

struct track scheduler_tracks_get_m(struct scheduler_tracks *tracks, uint32_t m) {
    const struct track track = {GROUP_MS, FIRST_M_TID + m};
    if (!tracks->ms[m].is_named)
        trace_json_write_track_name(tracks->json, track, "M", m);
    tracks->ms[m].is_named = true;
    return track;
}

static void write_g_slice(struct trace_json *json, struct track track, uint32_t tid, int64_t start_time,
                          int64_t end_time) {
    if (end_time == json->start_time)
        return;
    trace_json_begin_slice(json, "run", track, start_time, end_time);
    output_format(json->out, "\"name\":\"G %lu\"}", (unsigned long)tid);
}

// A P's track omits syscalls, since a G may lose its P at any time during one. An M acquires its P after the
// event that starts a compute slice, so the slice uses the P of the event that ends it.
static void end_compute_slice(struct scheduler_tracks *tracks, struct m_track_state *m, int64_t time) {
    if (m->compute_start_time && m->p < MAX_P_COUNT) {
        struct p_track_state *p = &tracks->ps[m->p];
        write_g_slice(tracks->json, get_p_track(tracks, m->p), m->g.value,
                      MAX(m->compute_start_time, p->busy_until), time);
        p->busy_until = time;
    }
    m->compute_start_time = 0;
}

static void end_syscall(struct scheduler_tracks *tracks, uint32_t id, int64_t time) {
    struct open_slice *syscall = &tracks->ms[id].syscall;
    if (time == tracks->json->start_time)
        syscall->start_time = 0;
    if (!syscall->start_time)
        return;
    trace_json_begin_slice(tracks->json, "syscall", scheduler_tracks_get_m(tracks, id), syscall->start_time,
                           time);
    output_format(tracks->json->out, "\"name\":\"%s\"}", get_syscall_name(syscall->value).text);
    syscall->start_time = 0;
}

static void end_run(struct scheduler_tracks *tracks, uint32_t id, int64_t time) {
    struct m_track_state *m = &tracks->ms[id];
    end_syscall(tracks, id, time);
    end_compute_slice(tracks, m, time);
    if (m->g.start_time)
        write_g_slice(tracks->json, scheduler_tracks_get_m(tracks, id), m->g.value, m->g.start_time, time);
    m->g.start_time = 0;
}

// A flow event needs a slice at each end, so a hand-off is written as a slice of 1 ns.
static void write_handoff(struct scheduler_tracks *tracks, uint32_t id) {
    struct p_track_state *p = &tracks->ps[id];
    if (!p->handoff.start_time)
        return;
    trace_json_begin_slice(tracks->json, "handoff", scheduler_tracks_get_m(tracks, p->source_m_id),
                           p->handoff.start_time, p->handoff.start_time + 1);
    output_format(tracks->json->out, "\"name\":\"handoff\",\"args\":{\"p\":%lu,\"syscall\":\"%s\"}}",
                  (unsigned long)id, get_syscall_name(p->handoff.value).text);
    p->handoff.start_time = 0;
    tracks->handoffs++;
}

static void write_handoff_flow(struct scheduler_tracks *tracks, uint32_t target_m_id,
                               const struct trace_event *event) {
    const struct p_track_state *p = &tracks->ps[event->p % MAX_P_COUNT];
    int64_t handoff_time = p->handoff.start_time;
    if (!handoff_time)
        return;
    write_handoff(tracks, event->p % MAX_P_COUNT);
    const struct flow_end from = {scheduler_tracks_get_m(tracks, p->source_m_id), handoff_time};
    const struct flow_end to = {scheduler_tracks_get_m(tracks, target_m_id), event->time};
    trace_json_begin_slice(tracks->json, "take", to.track, to.time, to.time + 1);
    output_format(tracks->json->out, "\"name\":\"take P %lu\"}", (unsigned long)event->p);
    trace_json_write_flow(tracks->json, "arrow", "P passes", from, to);
}

static void write_instant(struct scheduler_tracks *tracks, uint32_t m, const struct trace_event *event,
                          const char *name) {
    trace_json_begin_instant(tracks->json, name, scheduler_tracks_get_m(tracks, m), event->time);
    output_format(tracks->json->out, "\"s\":\"t\",\"name\":\"%s\",\"args\":{\"g\":%lu", name,
                  (unsigned long)event->g);
    if (event->kind == TRACE_STEAL)
        output_format(tracks->json->out, ",\"from_p\":%lu", (unsigned long)event->value);
    output_format(tracks->json->out, "}}");
}

// The first event of an M may come in the middle of a run, or of a syscall.
static void handle_running(struct scheduler_tracks *tracks, struct m_track_state *m, uint32_t tid) {
    if (m->g.start_time)
        return;
    m->g = (struct open_slice){MAX(m->last_event_time, tracks->json->start_time), tid};
    m->compute_start_time = m->g.start_time;
}

static bool describes_run(enum trace_kind kind) {
    return kind == TRACE_G_RUN || kind == TRACE_G_RUNNING || kind == TRACE_G_STOP || kind == TRACE_SYSCALL ||
           kind == TRACE_SYSCALL_END;
}

void scheduler_tracks_add_event(struct scheduler_tracks *tracks, uint32_t m_id,
                                const struct trace_event *event) {
    struct m_track_state *m = &tracks->ms[m_id];
    m->p = event->p;
    // Events before the start of the trace serve only to find what each M is running.
    if (event->time == tracks->json->start_time && !describes_run(event->kind))
        return;
    switch ((enum trace_kind)event->kind) {
    case TRACE_G_RUNNING:
        handle_running(tracks, m, event->g);
        break;
    case TRACE_G_RUN:
        end_run(tracks, m_id, event->time);
        m->g = (struct open_slice){event->time, event->g};
        m->compute_start_time = event->time;
        break;
    case TRACE_G_STOP:
        end_run(tracks, m_id, event->time);
        break;
    case TRACE_SYSCALL:
        end_compute_slice(tracks, m, event->time);
        m->syscall = (struct open_slice){event->time, event->value};
        break;
    case TRACE_SYSCALL_END:
        if (!m->syscall.start_time)
            m->syscall = (struct open_slice){m->compute_start_time, event->value};
        end_syscall(tracks, m_id, event->time);
        m->compute_start_time = m->g.start_time ? event->time : 0;
        break;
    case TRACE_WAKE:
        write_instant(tracks, m_id, event, "wake");
        break;
    case TRACE_PREEMPT:
        write_instant(tracks, m_id, event, "preempt");
        break;
    case TRACE_STEAL:
        write_instant(tracks, m_id, event, "steal");
        break;
    case TRACE_HANDOFF: {
        uint32_t p = (event->value >> 16) % MAX_P_COUNT;
        write_handoff(tracks, p);
        tracks->ps[p].handoff = (struct open_slice){event->time, event->value & UINT16_MAX};
        tracks->ps[p].source_m_id = m_id;
        break;
    }
    case TRACE_HANDOFF_FAILED:
        tracks->ps[event->value % MAX_P_COUNT].handoff.start_time = 0;
        break;
    case TRACE_HANDOFF_TAKEN:
        write_handoff_flow(tracks, m_id, event);
        break;
    case TRACE_NAME:
        break;
    }
    m->last_event_time = event->time;
}

void scheduler_tracks_finish(struct scheduler_tracks *tracks, int64_t end_time) {
    for (uint32_t id = 0; id < tracks->m_id_limit; id++)
        end_run(tracks, id, end_time ? end_time : tracks->ms[id].last_event_time + 1);
    for (uint32_t p = 0; p < MAX_P_COUNT; p++)
        write_handoff(tracks, p);
}
