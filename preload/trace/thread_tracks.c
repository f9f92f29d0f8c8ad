#include "preload/trace/thread_tracks.h"

// Perfetto assumes that tids are unique across groups. The main thread's could equal that of a P's or an M's
// track, so it moves above PID_MAX_LIMIT.
static struct track get_track(uint32_t tid) {
    enum { KERNEL_TID_LIMIT = 1 << 22 };
    return (struct track){GROUP_THREADS, tid < KERNEL_TID_LIMIT ? tid + KERNEL_TID_LIMIT : tid};
}

static void write_slice(struct thread_tracks *tracks, struct thread_track *thread, int64_t end_time) {
    if (!thread->has_state || end_time <= thread->state_start_time)
        return;
    struct output *out = tracks->json->out;
    const char *state_name = get_g_state_name(thread->state);
    trace_json_begin_slice(tracks->json, "thread", get_track(thread->tid), thread->state_start_time,
                           end_time);
    if (thread->state == G_WAITING || thread->state == G_SYSCALL)
        output_format(out, "\"name\":\"%s: %s\"}", state_name, trace_describe_wait(thread->wait).text);
    else
        output_format(out, "\"name\":\"%s\"}", state_name);
    thread->has_slices = true;
}

static void set_state(struct thread_tracks *tracks, struct thread_track *thread, int64_t time,
                      enum g_state state, uint32_t wait) {
    write_slice(tracks, thread, time);
    thread->has_state = true;
    thread->state = state;
    thread->wait = wait;
    thread->state_start_time = MAX(time, thread->state_start_time);
}

static void close_track(struct thread_tracks *tracks, struct thread_track *thread, int64_t time) {
    write_slice(tracks, thread, time);
    // The name of a thread that has exited may be among the dropped events.
    const char *default_name = tracks->source->dropped_count ? "G" : tracks->source->default_name.text;
    if (thread->has_slices)
        trace_json_write_track_name(tracks->json, get_track(thread->tid),
                                    thread->has_name ? thread->name.text : default_name, thread->tid);
    *thread = (struct thread_track){.was_slot_used = true};
}

static struct thread_track *get_thread(struct thread_tracks *tracks, uint32_t slot, uint32_t tid,
                                       int64_t time) {
    struct thread_track *thread = &tracks->by_slot[slot];
    if (thread->tid != tid)
        close_track(tracks, thread, time);
    thread->tid = tid;
    return thread;
}

// pthread_join is woken after the joined thread's last slice has ended.
static void record_waker(struct thread_tracks *tracks, struct thread_track *thread,
                         const struct m_occupant *waker, const struct trace_event *event) {
    const struct thread_track *waker_track = &tracks->by_slot[waker->slot];
    bool is_valid = waker->exit_time ? trace_get_wait_kind(thread->wait) == WAIT_THREAD_EXIT
                                     : waker_track->tid == waker->tid && waker_track->state == G_RUNNING;
    thread->wake_time = waker->exit_time ? waker->exit_time - 1 : event->time;
    thread->waker_tid = is_valid && thread->wake_time > tracks->source->start_time ? waker->tid : 0;
}

static void handle_wake(struct thread_tracks *tracks, struct thread_track *thread,
                        const struct m_occupant *waker, const struct trace_event *event) {
    if (!thread->has_state && event->value > TRACE_EXITED)
        set_state(tracks, thread, tracks->source->start_time, G_WAITING, event->value);
    if (thread->has_state && thread->state != G_WAITING)
        return;
    record_waker(tracks, thread, waker, event);
    set_state(tracks, thread, event->time, G_RUNNABLE, 0);
}

static void handle_run(struct thread_tracks *tracks, struct thread_track *thread, int64_t time) {
    if (thread->state == G_WAITING) // with no wake-up, it has let other threads go first
        thread->state = G_RUNNABLE;
    set_state(tracks, thread, time, G_RUNNING, 0);
    if (thread->waker_tid)
        trace_json_write_flow(tracks->json, "wakeup", "wakes",
                              (struct flow_end){get_track(thread->waker_tid), thread->wake_time},
                              (struct flow_end){get_track(thread->tid), time});
    thread->waker_tid = 0;
}

static uint32_t encode_syscall(uint32_t number) {
    return trace_encode_wait((struct wait_summary){.number = (int32_t)number, .kind = WAIT_SYSCALL});
}

void thread_tracks_add_event(struct thread_tracks *tracks, struct m_occupant *occupant,
                             const struct trace_event *event) {
    if (!event->g || event->slot >= tracks->slot_limit || event->kind == TRACE_STEAL ||
        event->kind == TRACE_PREEMPT)
        return;
    struct thread_track *thread = get_thread(tracks, event->slot, event->g, event->time);
    switch (event->kind) {
    case TRACE_G_RUNNING:
        *occupant = (struct m_occupant){event->g, event->slot};
        if (!thread->has_state)
            set_state(tracks, thread, tracks->source->start_time, G_RUNNING, 0);
        break;
    case TRACE_G_RUN:
        *occupant = (struct m_occupant){event->g, event->slot};
        handle_run(tracks, thread, event->time);
        break;
    case TRACE_G_STOP:
        *occupant = (struct m_occupant){0};
        if (event->value == TRACE_EXITED) {
            *occupant = (struct m_occupant){event->g, event->slot, event->time};
            close_track(tracks, thread, event->time);
        } else {
            set_state(tracks, thread, event->time, event->value == TRACE_NO_WAIT ? G_RUNNABLE : G_WAITING,
                      event->value);
        }
        break;
    case TRACE_WAKE:
        handle_wake(tracks, thread, occupant, event);
        break;
    case TRACE_SYSCALL:
        set_state(tracks, thread, event->time, G_SYSCALL, encode_syscall(event->value));
        break;
    case TRACE_SYSCALL_END: // the call may have begun before the trace
        thread->state = G_SYSCALL;
        thread->wait = encode_syscall(event->value);
        set_state(tracks, thread, event->time, G_RUNNING, 0);
        break;
    default:
        if (event->kind >= TRACE_NAME && event->kind < TRACE_NAME + TRACE_NAME_WORDS) {
            __builtin_memcpy(thread->name.text + (event->kind - TRACE_NAME) * sizeof event->value,
                             &event->value, sizeof event->value);
            thread->has_name |= event->kind == TRACE_NAME;
        }
    }
}

void thread_tracks_finish(struct thread_tracks *tracks, int64_t end_time) {
    const struct trace_source *source = tracks->source;
    for (const struct trace_thread *live = source->threads; live < source->threads + source->thread_count;
         live++) {
        struct thread_track *thread = &tracks->by_slot[live->slot];
        // A thread with no events has been in one state throughout, unless it has exited since it was read.
        if (!thread->tid && !thread->was_slot_used && !source->dropped_count) {
            thread->tid = live->tid;
            set_state(tracks, thread, source->start_time, live->state, live->wait);
        }
        if (thread->tid == live->tid) {
            thread->name = live->name;
            thread->has_name = true;
        }
    }
    for (uint32_t slot = 0; slot < tracks->slot_limit; slot++)
        close_track(tracks, &tracks->by_slot[slot], end_time);
}
