#include "syscall_shims/threads/attached_state.h"

#include <linux/rseq.h>
#include <string.h>
#include <sys/resource.h>

PER_PROCESS _Atomic bool attached_state_is_in_use;
static PER_PROCESS long initial_main_usage[USAGE_COUNTER_COUNT];

// Leaves `usage` unchanged if a seccomp filter forbids getrusage.
static void read_m_usage(long usage[USAGE_COUNTER_COUNT]) {
    struct rusage values = {0};
    if (SYS(getrusage, RUSAGE_THREAD, &values))
        return;
    usage[USAGE_MINOR_FAULTS] = values.ru_minflt;
    usage[USAGE_MAJOR_FAULTS] = values.ru_majflt;
    usage[USAGE_INPUT_BLOCKS] = values.ru_inblock;
    usage[USAGE_OUTPUT_BLOCKS] = values.ru_oublock;
    usage[USAGE_VOLUNTARY_SWITCHES] = values.ru_nvcsw;
    usage[USAGE_INVOLUNTARY_SWITCHES] = values.ru_nivcsw;
}

static void update_usage(struct attached_state *state) {
    DEBUG_ASSERT(state->is_attached && state->tracks_usage);
    long previous[USAGE_COUNTER_COUNT];
    memcpy(previous, state->m_usage, sizeof previous);
    read_m_usage(state->m_usage);
    for (size_t i = 0; i < USAGE_COUNTER_COUNT; i++)
        store_relaxed(&state->usage[i], load_relaxed(&state->usage[i]) + state->m_usage[i] - previous[i]);
}

static void call_rseq(const struct rseq_registration *rseq, int flags) {
    if (rseq->area)
        SYS(rseq, rseq->area, rseq->size, flags, rseq->signature);
}

static void mark_attached(struct m *self, struct attached_state *state) {
    store_relaxed(&state->is_attached, true);
    m_get_shim_state(self)->attached_state = state;
}

NOINLINE void attached_state_attach(struct thread *t) {
    struct thread_extra *extra = t->extra;
    if (!extra)
        return;
    struct attached_state *state = &extra->attached_state;
    for (unsigned round_count = 0; load_acquire(&state->is_attached);)
        backoff(&round_count);
    if (!state->tracks_usage && !state->rseq.area)
        return;
    mark_attached(thread_get_m(t), state);
    call_rseq(&state->rseq, 0);
    if (state->tracks_usage)
        read_m_usage(state->m_usage);
}

NOINLINE void attached_state_detach(struct m *self, bool is_voluntary) {
    struct attached_state *state = m_get_shim_state(self)->attached_state;
    if (!state)
        return;
    m_get_shim_state(self)->attached_state = NULL;
    call_rseq(&state->rseq, RSEQ_FLAG_UNREGISTER);
    if (state->tracks_usage) {
        update_usage(state);
        state->usage[is_voluntary ? USAGE_VOLUNTARY_SWITCHES : USAGE_INVOLUNTARY_SWITCHES]++;
    }
    store_release(&state->is_attached, false);
}

struct attached_state *attached_state_ensure(struct thread *t) {
    struct thread_extra *extra = thread_ensure_extra(t);
    if (!extra)
        return NULL;
    if (!attached_state_is_in_use)
        attached_state_is_in_use = true;
    mark_attached(thread_get_m(t), &extra->attached_state);
    return &extra->attached_state;
}

void attached_state_init_main(void) {
    read_m_usage(initial_main_usage);
}

void attached_state_read_usage(struct thread *t, struct thread *target, long usage[USAGE_COUNTER_COUNT]) {
    struct attached_state *state = target == t ? attached_state_ensure(t) : NULL;
    if (state && state->tracks_usage) {
        update_usage(state);
    } else if (state) {
        state->tracks_usage = true;
        read_m_usage(state->m_usage);
    }
    const struct thread_extra *extra = target->extra;
    for (size_t i = 0; i < USAGE_COUNTER_COUNT; i++)
        usage[i] = (extra ? extra->attached_state.usage[i] : 0) +
                   (target == threads.main ? initial_main_usage[i] : 0);
}
