// G: one of the program's threads.
//
// A G has no stack inside goro. The syscall entry saves its registers here and the work runs on the M's
// stack, so a waiting G is only this structure, and the layer above records how its syscall continues.
//
// Parking uses a permit. The G first publishes itself (in a wait queue or a timer heap), and then g_park
// swaps ACTIVE for PARKED. A waker first makes the G's condition true, and then g_unpark swaps PARKED for
// ACTIVE, which gives it the right to queue the G, or ACTIVE for NOTIFIED, which makes the next g_park fail.
// In both cases the G rechecks its condition, so a stale or repeated wake-up is harmless.
//
// Two of these atomic swaps are usually avoided. A waker may leave g_unpark to whoever takes the G from the
// run-next slot (runq.h). And a G whose wakers are excluded by a lock parks with a plain store. That store
// could overwrite a signal's NOTIFIED, so the M rechecks the G's `pending_work` after its next atomic
// operation.
#pragma once

#include "runtime/core/timer.h"

struct m;

// Work that a G must do before it returns to the program.
enum pending_work {
    PENDING_SIGNAL = 1,   // also ends waits, in goro and in the kernel
    PENDING_PREEMPT = 2,  // let waiting Gs run
    PENDING_MIGRATE = 4,  // the G may no longer be allowed to run on its M
    PENDING_VACATE_M = 8, // leave the M, and restart the current syscall afterwards
    PENDING_SAMPLE = 16,  // a profiler needs its stack
    PENDING_DEFER = 32,   // let the G that it has just woken go first
};

enum permit { PERMIT_ACTIVE, PERMIT_NOTIFIED, PERMIT_PARKED };

// Reasons for the scheduler to take its slow path. Only the M that is running or queueing the G writes them.
enum switch_flag {
    SWITCH_LONG_TURNS = 1,     // the G usually runs for longer than cost_get_long_turn_ns between waits
    SWITCH_WAKES_EAGERLY = 2,  // it usually keeps running after it has woken another G
    SWITCH_DELAY_PROBE = 4,    // its time in the run queue is a sample for the P's histogram
    SWITCH_EXACT_CPU = 8,      // its CPU time is charged exactly; see sched/cpu_time.h
    SWITCH_BORROWS_STACK = 16, // its extended registers are saved on its own stack
    SWITCH_DEFERS = 32,        // it lets a G that it wakes go first; see policy_defers_to_woken
    SWITCH_OWN_BATCH = 64,     // see policy_needs_own_batch
};

// What the scheduling policy knows of a G. A turn is the time from a switch-in to the next wait.
struct g_history {
    int64_t fair_at;  // the time at which its service so far equals its fair share
    uint32_t turn_ns; // moving average
    uint32_t tail_ns; // moving average of the time from its first wake-up of another G to the end of the turn
};

// For observers. A time is that of the M's current batch of turns (sched/turn.h), so no clock is read for it.
struct g_usage {
    uint64_t switch_count;
    int64_t runnable_since; // 0 unless the G is queued; also 0 if the fast path has put it in a run-next slot
    int64_t delay_ns;       // the total time in run queues
};

struct g {
    _Atomic uint32_t pending_work;
    _Atomic uint8_t permit;
    uint8_t switch_flags;
    _Atomic uint8_t group_index;
    _Atomic bool is_next;       // it is in a run-next slot, so runnable despite its permit; for observers
    struct m *_Atomic m;        // while it runs or is in a syscall
    struct m *_Atomic locked_m; // while it is locked
    struct g *link;
    uint32_t parked_at_ms; // by clock_coarse_ms
    uint32_t slot : 24;
    uint32_t exact_cpu_switch_count : 7; // switches left until SWITCH_EXACT_CPU is cleared
    uint32_t waits_in_poller : 1;        // it has added a poll waiter during this turn
    _Atomic int64_t cpu_ns;
    struct context context;
    struct g_usage usage; // shares a cache line with the end of `context`
    struct timer timer;
    struct g_history history;
    struct m *reserved_m; // sleeps until the G is unparked; see sched/dedicated_m.h
    uint32_t timer_slack_ns;
    _Atomic uint32_t stalled_at_ms; // when sysmon last found it running ahead of a G that it had woken, or 0
};

struct g_list {
    struct g *head, *tail;
    uint32_t count;
};

static inline void g_list_push(struct g_list *list, struct g *g) {
    g->link = NULL;
    *(list->head ? &list->tail->link : &list->head) = g;
    list->tail = g;
    list->count++;
}

static inline struct g *g_list_pop(struct g_list *list) {
    struct g *g = list->head;
    if (g) {
        list->head = g->link;
        list->count--;
    }
    return g;
}

// Prefetches the saved registers, which follow the first cache line.
static inline void g_prefetch(const struct g *g) {
    const char *bytes = (const char *)g;
    const size_t vectors_offset = offsetof(struct g, context) + CONTEXT_VECTORS_OFFSET;
#pragma GCC unroll 8
    for (size_t offset = CACHE_LINE_BYTES; offset < vectors_offset; offset += CACHE_LINE_BYTES)
        __builtin_prefetch(bytes + offset);
    __builtin_prefetch(&g->usage);
    if (context_get_form(&g->context) == FORM_CALL)
        return;
#pragma GCC unroll 8
    for (size_t offset = align_up(vectors_offset, CACHE_LINE_BYTES); offset < offsetof(struct g, usage);
         offset += CACHE_LINE_BYTES)
        __builtin_prefetch(bytes + offset);
}

static inline bool g_is_waiting(const struct g *g) {
    return g->permit == PERMIT_PARKED && !g->is_next;
}

// Call before queueing the G. It keeps its earlier time if it only moves between queues.
static inline void g_note_runnable(struct g *g, int64_t now) {
    if (!g->usage.runnable_since)
        g->usage.runnable_since = now;
}

static inline void g_note_switch_in(struct g *g, int64_t now) {
    g->usage.switch_count++;
    if (!g->usage.runnable_since)
        return;
    g->usage.delay_ns += MAX(now - g->usage.runnable_since, 0);
    g->usage.runnable_since = 0;
}

// Clears and returns the bits of `pending_work` that sched_handle_pending_work handles.
static inline uint32_t g_take_scheduler_work(struct g *g) {
    const uint32_t other_work = PENDING_SIGNAL | PENDING_SAMPLE;
    return atomic_fetch_and(&g->pending_work, other_work) & ~other_work;
}

// Returns true if the caller must now queue the G.
bool g_unpark(struct g *g);

static inline void g_unpark_into(struct g *g, struct g_list *ready) {
    if (g_unpark(g))
        g_list_push(ready, g);
}
